import { LRUCache } from "lru-cache";
import { EMPTY_TREE, type GitStore } from "./store.ts";

export const MODE = { file: "100644", tree: "040000", link: "120000", submodule: "160000" } as const;

export interface TreeEntry {
  path: string;
  mode: string;
  sha: string;
}

/** A null `sha` removes the path. */
export type TreeEdit = Omit<TreeEntry, "sha"> & { sha: string | null };

export function typeOfMode(mode: string): "tree" | "commit" | "blob" {
  if (mode === MODE.tree) return "tree";
  return mode === MODE.submodule ? "commit" : "blob";
}

export function isValidPath(path: string): boolean {
  return !path.includes("\0") && path.split("/").every((part) => !/^(\.{0,2}|\.git)$/i.test(part));
}

export async function readTree(store: GitStore, sha: string, encoding: BufferEncoding = "utf8"): Promise<TreeEntry[]> {
  if (sha === EMPTY_TREE) return [];
  const object = await store.read(sha);
  if (object?.type !== "tree") throw new Error(`${sha} is not a tree`);
  return entriesOf(object.data, encoding);
}

export function entriesOf(data: Buffer, encoding: BufferEncoding = "utf8"): TreeEntry[] {
  const entries: TreeEntry[] = [];
  for (let at = 0; at < data.length;) {
    const space = data.indexOf(32, at);
    const nameEnd = data.indexOf(0, space);
    entries.push({
      mode: data.toString("latin1", at, space).padStart(6, "0"),
      path: data.toString(encoding, space + 1, nameEnd),
      sha: data.toString("hex", nameEnd + 1, nameEnd + 21),
    });
    at = nameEnd + 21;
  }
  return entries;
}

/** Every entry below a tree, each folder before its contents. */
export async function walkTree(store: GitStore, sha: string, prefix = ""): Promise<TreeEntry[]> {
  const entries = (await readTree(store, sha)).map(async (entry) => {
    const path = prefix + entry.path;
    return [{ ...entry, path }, ...(entry.mode === MODE.tree ? await walkTree(store, entry.sha, `${path}/`) : [])];
  });
  return (await Promise.all(entries)).flat();
}

// One query may look up hundreds of paths in the same folder, which is then parsed once.
const folders = new LRUCache<string, Map<string, TreeEntry>, GitStore>({
  max: 200,
  ignoreFetchAbort: true,
  fetchMethod: async (key, _stale, { context: store }) =>
    new Map((await readTree(store, key.slice(0, 40))).map((entry) => [entry.path, entry])),
});

/** The entry at `path`; the empty path is the tree itself. */
export async function findEntry(store: GitStore, tree: string, path: string): Promise<TreeEntry | undefined> {
  let entry: TreeEntry | undefined = { path, mode: MODE.tree, sha: tree };
  for (const name of path === "" ? [] : path.split("/")) {
    if (entry?.mode !== MODE.tree) return undefined;
    entry = (await folders.forceFetch(entry.sha + store.dir, { context: store })).get(name);
  }
  return entry && { ...entry, path };
}

export async function readFileAt(store: GitStore, tree: string, path: string): Promise<Buffer | undefined> {
  const entry = await findEntry(store, tree, path);
  return entry && typeOfMode(entry.mode) === "blob" ? (await store.read(entry.sha))?.data : undefined;
}

/** Writes the tree that results from applying `edits` to `base`. */
export function editTree(store: GitStore, base: string, edits: TreeEdit[]): Promise<string> {
  // One character per byte keeps names that are not UTF-8 intact, and sorts as git does.
  const bytewise = edits.map((edit) => ({ ...edit, path: Buffer.from(edit.path).toString("latin1") }));
  return editFolder(store, base, bytewise);
}

async function editFolder(store: GitStore, base: string, edits: TreeEdit[]): Promise<string> {
  const entries = new Map((await readTree(store, base, "latin1")).map((entry) => [entry.path, entry]));
  const groups = Map.groupBy(edits, (edit) => edit.path.split("/", 1)[0] ?? "");
  for (const [name, group] of groups) {
    const own = group.findLast((edit) => edit.path === name);
    if (own?.sha) entries.set(name, { ...own, sha: own.sha });
    else if (own) entries.delete(name);

    const below = group.filter((edit) => edit.path !== name);
    const current = entries.get(name);
    const isFolder = current?.mode === MODE.tree;
    if (isFolder ? below.length === 0 : below.every((edit) => edit.sha === null)) continue;
    const inner = below.map((edit) => ({ ...edit, path: edit.path.slice(name.length + 1) }));
    const sha = await editFolder(store, isFolder ? current.sha : EMPTY_TREE, inner);
    if (sha === EMPTY_TREE) entries.delete(name);
    else entries.set(name, { path: name, mode: MODE.tree, sha });
  }
  const key = (entry: TreeEntry): string => (entry.mode === MODE.tree ? `${entry.path}/` : entry.path);
  const parts = [...entries.values()]
    .sort((a, b) => (key(a) < key(b) ? -1 : 1))
    .flatMap(({ mode, path, sha }) => [Buffer.from(`${Number(mode)} ${path}\0`, "latin1"), Buffer.from(sha, "hex")]);
  return store.write("tree", Buffer.concat(parts));
}

export interface PathChange {
  path: string;
  change: "added" | "modified" | "removed";
}

/** The files that differ between two trees, without starting git. */
export async function changedPaths(store: GitStore, from: string, to: string, prefix = ""): Promise<PathChange[]> {
  if (from === to) return [];
  const index = async (sha: string): Promise<Map<string, TreeEntry>> =>
    new Map((await readTree(store, sha)).map((entry) => [entry.path, entry]));
  const folder = (entry?: TreeEntry): string => (entry?.mode === MODE.tree ? entry.sha : EMPTY_TREE);
  const file = (entry?: TreeEntry): string => (entry && entry.mode !== MODE.tree ? entry.mode + entry.sha : "");
  const [before, after] = await Promise.all([index(from), index(to)]);
  const changes: PathChange[][] = [];
  for (const name of new Set([...before.keys(), ...after.keys()])) {
    const [old, next, path] = [before.get(name), after.get(name), prefix + name];
    if (file(old) !== file(next)) {
      changes.push([{ path, change: file(old) ? (file(next) ? "modified" : "removed") : "added" }]);
    }
    changes.push(await changedPaths(store, folder(old), folder(next), `${path}/`));
  }
  return changes.flat();
}
