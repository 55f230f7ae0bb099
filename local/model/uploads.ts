// Files that people attach to issues. Images and videos are "assets"; GitHub treats all others apart.
import { randomUUID } from "node:crypto";
import type { Repository } from "./records.ts";
import type { World } from "./world.ts";

const SIGNED_MS = 5 * 60_000;

export interface Upload {
  repo: Repository;
  /** Below `/user-attachments/`. */
  path: string;
  type: string;
  content: Uint8Array<ArrayBuffer>;
  /** A fault: where the download is sent instead of to the store. */
  divertTo?: string;
  /** When each signature ends. */
  signatures: Map<string, number>;
}

export function addUpload(world: World, name: string, file: Omit<Upload, "path" | "signatures">): string {
  const isAsset = /^(image|video)\//.test(file.type);
  const path = isAsset ? `assets/${randomUUID()}` : `files/${world.nextId()}/${encodeURIComponent(name)}`;
  world.uploads.set(path, { ...file, path, signatures: new Map() });
  return `${world.url}/user-attachments/${path}`;
}

/** It needs no token. */
export function signedAddress(world: World, { repo, path, signatures }: Upload): string {
  const signature = randomUUID();
  signatures.set(signature, world.now() + SIGNED_MS);
  return `${world.url}/storage/user/${repo.owner.id}/files/${path}?v=1&jwt=${signature}`;
}

/** Of GitHub's rendering, only this is modelled: the repository's own assets get signed addresses, and other files none. */
export function bodyHtml(world: World, repo: Repository, body: string): string {
  const assets = [...world.uploads.values()].filter(
    (upload) => upload.repo === repo && upload.path.startsWith("assets/") && body.includes(upload.path),
  );
  const tags = assets.map((asset) => {
    const tag = asset.type.startsWith("video/") ? "video" : "img";
    return `<${tag} src="${signedAddress(world, asset).replaceAll("&", "&amp;")}">`;
  });
  return `<p>${body.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`)}${tags.join("")}</p>`;
}
