// Trees and commits that stay in the worker's store.
import type { Store } from "./store.ts";
import { blobId } from "./tree-reader.ts";
import type { Workspace } from "./types.ts";

const AUTHOR = { NAME: "Questline", EMAIL: "agent@questline.invalid" };

export function writeTree(store: Store, base: string, edits: Parameters<Workspace["writeTree"]>[1]): Promise<string> {
  const changes = edits.map(
    ({ path, mode, content }) =>
      [Buffer.from(path).toString("latin1"), content ? { mode, id: blobId(content) } : undefined] as const,
  );
  return store.writeTree(
    base,
    new Map(changes),
    edits.flatMap(({ content }) => (content ? [content] : [])),
  );
}

export async function writeCommit(store: Store, message: string, tree: string, parents: string[]): Promise<string> {
  const { NAME, EMAIL } = AUTHOR;
  const env = { GIT_AUTHOR_NAME: NAME, GIT_AUTHOR_EMAIL: EMAIL, GIT_COMMITTER_NAME: NAME, GIT_COMMITTER_EMAIL: EMAIL };
  const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])];
  return (await store.git(args, { env, input: Buffer.from(message) })).toString().trim();
}
