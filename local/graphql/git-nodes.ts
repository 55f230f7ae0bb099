import { readCommit } from "../git/commits.ts";
import { findEntry, readTree, typeOfMode } from "../git/trees.ts";
import { type Json, timestamp } from "../json/accounts.ts";
import { qualifyRef, resolveCommit, resolveTree } from "../model/commits.ts";
import { shortName } from "../model/refs.ts";
import type { Act } from "../model/world.ts";
import { rollupNode } from "./check-nodes.ts";
import { connection, type Paging, readable } from "./connection.ts";

// GitHub does not document where it cuts a blob's text.
const MAX_TEXT_BYTES = 512_000;

function treeNode(view: Act, oid: string): Json {
  const entries = async (): Promise<Json[]> =>
    (await readTree(view.repo.git, oid)).map(({ path, mode, sha }) => ({
      name: path,
      type: typeOfMode(mode),
      mode: Number.parseInt(mode, 8),
      oid: sha,
      object: () => objectNode(view, sha),
    }));
  return { __typename: "Tree", oid, entries };
}

export async function objectNode(view: Act, oid: string | undefined): Promise<Json | undefined> {
  const { git } = readable(view, "contents").repo;
  const object = oid && (await git.read(oid));
  if (!object) return undefined;
  if (object.type === "tree") return treeNode(view, oid);
  if (object.type === "tag") return { __typename: "Tag", oid };
  if (object.type === "blob") {
    const isBinary = object.data.subarray(0, 8000).includes(0);
    const text = (): string | null => (isBinary ? null : object.data.toString("utf8", 0, MAX_TEXT_BYTES));
    const isTruncated = !isBinary && object.data.length > MAX_TEXT_BYTES;
    return { __typename: "Blob", oid, byteSize: object.data.length, isBinary, isTruncated, text };
  }
  const { message, committer, tree, parents } = await readCommit(git, oid);
  return {
    __typename: "Commit",
    oid,
    message,
    committedDate: timestamp(committer.time),
    statusCheckRollup: () => rollupNode(view, oid),
    tree: treeNode(view, tree),
    parents: (paging: Paging) => connection(parents, paging, (parent) => objectNode(view, parent)),
  };
}

/** The object that REVISION or REVISION:PATH names. */
export async function expressionNode(view: Act, expression: string): Promise<Json | undefined> {
  const { repo } = readable(view, "contents");
  const [revision = "", ...path] = expression.split(":");
  if (path.length === 0) return objectNode(view, (await resolveCommit(repo, revision))?.sha ?? revision);
  const tree = await resolveTree(repo, revision);
  return objectNode(view, tree && (await findEntry(repo.git, tree, path.join(":").replace(/\/$/, "")))?.sha);
}

export function refNode(view: Act, name: string): Json | undefined {
  const { repo } = readable(view, "contents");
  const ref = qualifyRef(repo, name);
  if (!ref) return undefined;
  const sha = repo.git.refs.get(ref);
  const prefix = ref.slice(0, -shortName(ref).length) || /^refs\/[^/]+\//.exec(ref)?.[0] || "";
  return { name: ref.slice(prefix.length), prefix, target: () => objectNode(view, sha) };
}
