import type { Commit, Identity } from "../git/commits.ts";
import type { FileDiff } from "../git/diff.ts";
import { MODE, type TreeEntry, typeOfMode } from "../git/trees.ts";
import { accountOf } from "../model/commits.ts";
import { apiUrl, type Json, nodeId, type Place, timestamp, userJson, webUrl } from "./accounts.ts";

const CONTENT_TYPES: Record<string, string> = {
  [MODE.tree]: "dir",
  [MODE.link]: "symlink",
  [MODE.submodule]: "submodule",
};

export function encodePath(path: string): string {
  return path.toWellFormed().split("/").map(encodeURIComponent).join("/");
}

export function objectUrl(place: Place, type: string, sha: string): string {
  return `${apiUrl(place)}/git/${type}s/${sha}`;
}

/** GitHub breaks base64 into lines of 60. */
export function base64Lines(data: Buffer): string {
  return data.toString("base64").replaceAll(/.{1,60}/g, "$&\n");
}

export async function refJson(place: Place, ref: string, sha: string): Promise<Json> {
  const type = (await place.repo.git.read(sha))?.type ?? "commit";
  const url = `${apiUrl(place)}/git/${encodePath(ref)}`;
  return { ref, node_id: nodeId("REF", ref), url, object: { type, sha, url: objectUrl(place, type, sha) } };
}

async function sizeOf({ repo }: Place, { mode, sha }: TreeEntry): Promise<number | undefined> {
  return typeOfMode(mode) === "blob" ? (await repo.git.read(sha))?.data.length : undefined;
}

export async function treeEntryJson(place: Place, entry: TreeEntry): Promise<Json> {
  const type = typeOfMode(entry.mode);
  const url = type === "commit" ? undefined : objectUrl(place, type, entry.sha);
  return { ...entry, type, size: await sizeOf(place, entry), url };
}

export async function contentJson(place: Place, entry: TreeEntry, ref: string): Promise<Json> {
  const { path, sha, mode } = entry;
  const self = `${apiUrl(place)}/contents/${encodePath(path)}?ref=${encodeURIComponent(ref)}`;
  const git = objectUrl(place, typeOfMode(mode), sha);
  const html = `${webUrl(place)}/${typeOfMode(mode)}/${encodePath(ref)}/${encodePath(path)}`;
  return {
    type: CONTENT_TYPES[mode] ?? "file",
    name: path.split("/").at(-1),
    path,
    sha,
    size: (await sizeOf(place, entry)) ?? 0,
    url: self,
    git_url: git,
    html_url: html,
    download_url: typeOfMode(mode) === "blob" ? `${webUrl(place)}/raw/${encodePath(ref)}/${encodePath(path)}` : null,
    _links: { self, git, html },
  };
}

function identityJson({ name, email, time }: Identity): Json {
  return { name, email, date: timestamp(time) };
}

export function gitCommitJson(place: Place, commit: Commit): Json {
  const address = (sha: string): Json => ({
    sha,
    url: objectUrl(place, "commit", sha),
    html_url: `${webUrl(place)}/commit/${sha}`,
  });
  const verified = place.repo.verified.has(commit.sha);
  return {
    ...address(commit.sha),
    node_id: nodeId("C", commit.sha),
    author: identityJson(commit.author),
    committer: identityJson(commit.committer),
    message: commit.message,
    tree: { sha: commit.tree, url: objectUrl(place, "tree", commit.tree) },
    parents: commit.parents.map(address),
    verification: {
      verified,
      reason: verified ? "valid" : "unsigned",
      signature: null,
      payload: null,
      verified_at: verified ? timestamp(commit.committer.time) : null,
    },
  };
}

export function commitJson(place: Place, commit: Commit): Json {
  const { sha, node_id, html_url, parents, ...rest } = gitCommitJson(place, commit);
  const url = `${apiUrl(place)}/commits/${commit.sha}`;
  const user = (identity: Identity): Json | null => {
    const account = accountOf(place.world, identity);
    return account ? userJson(place.world, account) : null;
  };
  return {
    sha,
    node_id,
    url,
    html_url,
    comments_url: `${url}/comments`,
    commit: { ...rest, comment_count: 0 },
    author: user(commit.author),
    committer: user(commit.committer),
    parents,
  };
}

/** A commit as pushes and workflow runs show it. */
export function simpleCommitJson({ sha, tree, message, author, committer }: Commit): Json {
  return {
    id: sha,
    tree_id: tree,
    message,
    timestamp: timestamp(committer.time),
    author: { name: author.name, email: author.email },
    committer: { name: committer.name, email: committer.email },
  };
}

export function fileDiffJson(place: Place, file: FileDiff, commit: string): Json {
  const { sha, status, additions, deletions } = file;
  const path = encodePath(file.path);
  return {
    sha,
    filename: file.path,
    previous_filename: file.previousPath,
    status,
    additions,
    deletions,
    changes: additions + deletions,
    patch: file.patch || undefined,
    blob_url: `${webUrl(place)}/blob/${commit}/${path}`,
    raw_url: `${webUrl(place)}/raw/${commit}/${path}`,
    contents_url: `${apiUrl(place)}/contents/${path}?ref=${commit}`,
  };
}
