import { createHash } from "node:crypto";
import type { Octokit } from "@octokit/rest";
import type { Installation, Terms } from "./installation.ts";
import type { Objects } from "./objects.ts";

/** One repository on GitHub, and the means to reach it. */
export interface Remote {
  id: number;
  appId: number;
  installation: Installation;
  octokit: Octokit;
  /** The two parameters that every repository endpoint takes. */
  at: { owner: string; repo: string };
  /** Its web address. */
  url: string;
  /** Where commits are made, if not on GitHub. */
  objects?: Objects;
  /** The run that this hub is a job of. */
  ownRun?: number;
}

export const ACTIONS_APP = 15368;

/** Whether the hub has only a job's `GITHUB_TOKEN`, and so shares its name with every workflow. */
export function isActionsBot({ appId }: Pick<Remote, "appId">): boolean {
  return appId === ACTIONS_APP;
}

/** All that reading takes, so that a person's own token will do. */
export type Reach = Pick<Remote, "id" | "octokit" | "at" | "url">;

export async function readBlob({ octokit, at }: Reach, sha: string): Promise<Buffer> {
  const { data } = await octokit.rest.git.getBlob({ ...at, file_sha: sha });
  return Buffer.from(data.content, "base64");
}

export function blobId(content: Buffer): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}

export function onTerms(remote: Remote, terms: Omit<Terms, "repository">): Remote {
  return { ...remote, octokit: remote.installation.client({ repository: remote.id, ...terms }) };
}

/** Another repository that the same installation reaches. */
export function remoteFor<Kind extends Reach>(remote: Kind, fullName: string, id = 0): Kind {
  const [owner = "", repo = ""] = fullName.split("/");
  return { ...remote, id, at: { owner, repo }, url: new URL(`../${fullName}`, remote.url).href };
}

export function fullNameOf({ at }: Reach): string {
  return `${at.owner}/${at.repo}`;
}
