// A commit's team files for the loader. Everything is cached by SHA, so an unchanged file is never fetched twice.
import { LRUCache } from "lru-cache";
import { type Source, TEAM_FOLDERS } from "../../agents/loader/index.ts";
import { ask, chunks } from "../github/graphql.ts";
import { blobId, fullNameOf, readBlob, type Reach } from "../github/remote.ts";

export const BLOBS_A_REQUEST = 100;

type Entry = Source["entries"][number] & { sha: string };

export interface GitSource extends Source {
  entries: Entry[];
}

// Keyed by repository too: knowing a SHA must not be enough to read another repository's file.
const listings = new LRUCache<string, Entry[], () => Promise<Entry[]>>({
  maxSize: 200_000,
  sizeCalculation: (entries) => entries.length + 10,
  ignoreFetchAbort: true,
  fetchMethod: (_key, _old, { context }) => context(),
});
const blobs = new LRUCache<string, Buffer>({ maxSize: 32 * 2 ** 20, sizeCalculation: (blob) => blob.length + 200 });

export async function sourceAt(remote: Reach, commit: string): Promise<GitSource> {
  const top = (await list(remote, commit, false)).filter(({ path }) => TEAM_FOLDERS.includes(path.toLowerCase()));
  const below = await Promise.all(
    top.map(async (folder) => {
      if (folder.mode !== "040000") return [folder];
      return (await list(remote, folder.sha, true)).map((entry) => ({
        ...entry,
        path: `${folder.path}/${entry.path}`,
      }));
    }),
  );
  const entries = below.flat();
  return { name: fullNameOf(remote), entries, read: (paths) => read(remote, entries, new Set(paths)) };
}

/** The pull request template, from the places where GitHub looks for one; empty if there is none. */
export async function readTemplate(remote: Reach, commit: string): Promise<string> {
  const top = await list(remote, commit, false);
  const isTemplate = ({ path, mode, size }: Entry): boolean =>
    /^pull_request_template(\.(md|txt))?$/i.test(path) && mode.startsWith("100") && size < 2 ** 16;
  for (const name of [".github", "", "docs"]) {
    const folder = top.find(({ path, mode }) => path === name && mode === "040000");
    const file = (folder ? await list(remote, folder.sha, name === ".github") : name ? [] : top).find(isTemplate);
    if (file) return new TextDecoder().decode((await read(remote, [file], new Set([file.path]))).get(file.path));
  }
  return "";
}

function list(remote: Reach, sha: string, recursive: boolean): Promise<Entry[]> {
  const context = async (): Promise<Entry[]> => {
    const request = { ...remote.at, tree_sha: sha, ...(recursive && { recursive: "1" }) };
    const { data } = await remote.octokit.rest.git.getTree(request);
    if (data.truncated)
      throw new Error(`${fullNameOf(remote)} has more files in ${TEAM_FOLDERS.join(", ")} than GitHub lists.`);
    return data.tree.map((entry) => ({ path: entry.path, mode: entry.mode, size: entry.size ?? 0, sha: entry.sha }));
  };
  return listings.forceFetch(`${remote.id}:${sha}:${recursive}`, { context });
}

async function read(remote: Reach, entries: Entry[], paths: Set<string>): Promise<Map<string, Uint8Array>> {
  const wanted = entries.filter(({ path }) => paths.has(path));
  const found = new Map(wanted.map(({ sha }) => [sha, blobs.get(`${remote.id}:${sha}`)]));
  const missing = [...found].flatMap(([sha, blob]) => (blob ? [] : [sha]));
  for (const batch of chunks(missing, BLOBS_A_REQUEST)) {
    for (const [sha, blob] of await readBlobs(remote, batch)) {
      found.set(sha, blob);
      blobs.set(`${remote.id}:${sha}`, blob);
    }
  }
  return new Map(wanted.map(({ path, sha }) => [path, found.get(sha) ?? Buffer.alloc(0)]));
}

/** In one request. */
export async function readBlobs(remote: Reach, shas: string[]): Promise<Map<string, Buffer>> {
  const fields = shas.map((sha, index) => `blob${index}: object(oid: "${sha}") { ... on Blob { text } }`);
  const query = `query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${fields.join(" ")} } }`;
  const answer = await ask<Record<string, { text: string | null } | null>>(remote, query, {});
  const found = new Map<string, Buffer>();
  for (const [index, sha] of shas.entries()) {
    // GraphQL gives only text, and may cut it. The SHA tells whether that is the file.
    const text = Buffer.from(answer[`blob${index}`]?.text ?? "");
    found.set(sha, blobId(text) === sha ? text : await readBlob(remote, sha));
  }
  return found;
}
