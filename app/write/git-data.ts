// Makes trees and commits through the Git Data API, which is what gets them signed.
import { isUtf8 } from "node:buffer";
import { unless } from "../github/errors.ts";
import type { Edit, Objects } from "../github/objects.ts";
import { blobId, readBlob, type Remote } from "../github/remote.ts";

/** Text travels inside the tree request, so most changes cost one call however many files they have. */
const BATCH = { entries: 500, bytes: 4 * 2 ** 20 };
const INLINE_BYTES = 2 ** 20;

export function objectsOf(remote: Remote): Objects {
  const { octokit, at } = remote;
  return (
    remote.objects ?? {
      async readText(ref, path) {
        const file = (await unless([404], octokit.rest.repos.getContent({ ...at, path, ref })))?.data;
        return file && !Array.isArray(file) && file.type === "file"
          ? (await readBlob(remote, file.sha)).toString()
          : "";
      },
      writeTree: (base, edits) => writeTree(remote, base, edits),
      writeCommit: async (message, tree, ...parents) =>
        (await octokit.rest.git.createCommit({ ...at, message, tree, parents })).data.sha,
    }
  );
}

export function textOf(content: Buffer | null): string | undefined {
  return content && isUtf8(content) && !content.includes(0) ? content.toString() : undefined;
}

async function writeTree(remote: Remote, base: string, edits: Edit[]): Promise<string> {
  let tree = base;
  for (const batch of batches(edits)) {
    const entries = [];
    for (const { path, mode, content } of batch) {
      const text = inlineText(content);
      const source = text ? { content: text } : { sha: content && (await upload(remote, content)) };
      entries.push({ path, mode, type: "blob" as const, ...source });
    }
    tree = (await remote.octokit.rest.git.createTree({ ...remote.at, base_tree: tree, tree: entries })).data.sha;
  }
  return tree;
}

function inlineText(content: Buffer | null): string | undefined {
  return content && content.length <= INLINE_BYTES ? textOf(content) : undefined;
}

/** Where a file and a folder trade places, the deletions get a request of their own: GitHub promises no order in one. */
function batches(edits: Edit[]): Edit[][] {
  const { deletions = [], writes = [] } = Object.groupBy(edits, ({ content }) => (content ? "writes" : "deletions"));
  const paths = new Set(edits.map(({ path }) => path));
  const isSwap = edits.some(({ path }) =>
    [...path.matchAll(/\//g)].some(({ index }) => paths.has(path.slice(0, index))),
  );

  const all: Edit[][] = [];
  for (const group of isSwap ? [deletions, writes] : [[...writes, ...deletions]]) {
    let bytes = Infinity;
    for (const edit of group) {
      const size = Math.min(edit.content?.length ?? 0, INLINE_BYTES);
      if (bytes + size > BATCH.bytes || all.at(-1)?.length === BATCH.entries) {
        all.push([]);
        bytes = 0;
      }
      all.at(-1)?.push(edit);
      bytes += size;
    }
  }
  return all;
}

/** Every checkpoint sends the whole change, and writes are scarce. */
async function upload({ id, octokit, at, installation }: Remote, content: Buffer): Promise<string> {
  const sha = blobId(content);
  if (!installation.known.has(`blob:${id}:${sha}`)) {
    await octokit.rest.git.createBlob({ ...at, content: content.toString("base64"), encoding: "base64" });
    installation.known.set(`blob:${id}:${sha}`, true);
  }
  return sha;
}
