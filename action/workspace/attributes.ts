// Stores an agent's files as `git add` would under the tree's .gitattributes. No filter ever runs.
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { joinRecords, parentsOf, splitName, splitRecords, under, type BytePath } from "./byte-path.ts";
import type { Entries, Entry, Store } from "./store.ts";
import { blobId } from "./tree-reader.ts";

const CONVERSIONS = ["text", "eol", "crlf", "ident", "working-tree-encoding"];
const POINTER_START = "version https://git-lfs.github.com/spec/v1\n";
const IN_LFS = "`.gitattributes` keeps it in Git LFS, and Questline cannot upload there; a person has to add it";

export type Attributes = Record<string, string | undefined>;

/** Those of the named attributes that a tree gives each path. A path with none is left out. */
export async function attributesOf(
  store: Store,
  tree: string,
  paths: BytePath[],
  names: string[],
): Promise<Map<BytePath, Attributes>> {
  const found = new Map<BytePath, Attributes>();
  const entries = await store.entries(tree);
  const isRuled = (path: BytePath): boolean =>
    entries.has(".gitattributes") || parentsOf(path).some((parent) => entries.has(`${parent}/.gitattributes`));
  if (!paths.some(isRuled)) return found;
  const records = await store.withIndex(async (index) => {
    await store.git(["read-tree", tree], { index });
    const options = { index, input: joinRecords(paths), converts: true };
    return splitRecords(await store.git(["check-attr", "--cached", "--stdin", "-z", ...names], options));
  });
  for (let at = 0; at < records.length; at += 3) {
    const [path = "", name = "", value] = records.slice(at, at + 3);
    if (value !== "unspecified") found.set(path, { ...found.get(path), [name]: value });
  }
  return found;
}

interface Written {
  store: Store;
  scratch: string;
  parent: Entries;
  /** Holds the files with the bytes that they had in the work tree. */
  tree: string;
  files: Map<BytePath, { mode: string; content: Buffer }>;
}

/** The tree as it should be committed, and why any file stays as it is in the parent. */
export async function applyAttributes(written: Written): Promise<{ tree: string; leftOut: Map<BytePath, string> }> {
  const { store, parent, files } = written;
  const attributes = await attributesOf(store, written.tree, [...files.keys()], ["filter", ...CONVERSIONS]);
  const leftOut = new Map<BytePath, string>();
  const replaced = new Map<BytePath, Entry | undefined>();
  const converted: BytePath[] = [];
  let ids: Set<string> | undefined;
  for (const [path, { filter, ...conversions }] of attributes) {
    const { mode, content } = files.get(path)!;
    if (filter !== "lfs") {
      if (Object.values(conversions).some((value) => value !== "unset")) converted.push(path);
    } else if (content.length > 0 && !isPointer(content) && !(await isStoredWhole(store, parent.get(path)))) {
      // Content that setup pulled, and that was only moved or touched, is in LFS already.
      const id = blobId(pointerTo(content));
      ids ??= new Set([...parent.values()].map((entry) => entry.id));
      replaced.set(path, ids.has(id) ? { mode, id } : parent.get(path));
      if (!ids.has(id)) leftOut.set(path, IN_LFS);
    }
  }
  const tree = replaced.size > 0 ? await store.writeTree(written.tree, replaced, []) : written.tree;
  return { tree: converted.length > 0 ? await convert({ ...written, tree }, converted) : tree, leftOut };
}

function isPointer(content: Buffer): boolean {
  return content.toString("latin1", 0, POINTER_START.length) === POINTER_START;
}

function pointerTo(content: Buffer): Buffer {
  const oid = createHash("sha256").update(content).digest("hex");
  return Buffer.from(`${POINTER_START}oid sha256:${oid}\nsize ${content.length}\n`);
}

/** A file that was committed before its pattern went to LFS can still be edited. */
async function isStoredWhole(store: Store, entry: Entry | undefined): Promise<boolean> {
  const content = entry && (await store.readBlobs([entry.id])).get(entry.id);
  return content !== undefined && content.length > 0 && !isPointer(content);
}

/** Git adds the files from a directory of the worker's. `text=auto` looks at the index, so that has the parent's versions. */
async function convert({ store, scratch, parent, tree, files }: Written, paths: BytePath[]): Promise<string> {
  const workTree = mkdtempSync(join(scratch, "convert-"));
  try {
    for (const path of paths) {
      const { mode, content } = files.get(path)!;
      mkdirSync(under(workTree, splitName(path)[0]), { recursive: true });
      writeFileSync(under(workTree, path), content, { mode: mode === "100755" ? 0o755 : 0o644 });
    }
    return await store.withIndex(async (index) => {
      await store.stage(index, tree, new Map(paths.map((path) => [path, parent.get(path)])));
      const options = { index, workTree, input: joinRecords(paths), converts: true };
      // Git refuses a file that is not in its `working-tree-encoding`. Its bytes are kept, rather than the work lost.
      const added = await store.git(["update-index", "--add", "-z", "--stdin"], options).catch(() => undefined);
      return added ? (await store.git(["write-tree"], { index })).toString().trim() : tree;
    });
  } finally {
    await rm(workTree, { recursive: true, force: true });
  }
}
