import { isUtf8 } from "node:buffer";
import { applyAttributes } from "./attributes.ts";
import { isUntouched, type Baseline } from "./baseline.ts";
import { bytesOf, isUnderAny, joinRecords, parentsOf, textOf, type BytePath } from "./byte-path.ts";
import { pace } from "./pace.ts";
import { scanTree, unreadable, type Scan } from "./scan.ts";
import { changedPaths, isSameEntry, SUBMODULE, type Entries, type Entry, type Store } from "./store.ts";
import { blobId, readContent, type Found } from "./tree-reader.ts";
import type { ChangedFile, Collected, CollectOptions, FileMode, Limits } from "./types.ts";

export const DEFAULT_LIMITS: Limits = { maxFileBytes: 25 * 2 ** 20, maxTotalBytes: 50 * 2 ** 20, maxFiles: 5000 };

/** A file to read from the work tree, an entry that the store has, or with neither a deletion. */
interface Candidate {
  path: BytePath;
  size: number;
  found?: Found;
  entry?: Entry;
}

interface Source {
  store: Store;
  scratch: string;
  root: string;
  baseline: Baseline;
}

export async function collect(source: Source, options: CollectOptions): Promise<Collected> {
  const { store, root, baseline } = source;
  const parent = await store.entries(options.parent);
  const scan = await scanTree({ ...source, tracked: [parent, baseline.entries], excludes: options.excludes });
  const submodules = new Set<BytePath>();
  for (const entries of new Set([parent, baseline.entries])) {
    for (const [path, { mode }] of entries) if (mode === SUBMODULE) submodules.add(path);
  }
  const leftOut = new Map(scan.skipped);
  const changes = new Map<BytePath, Entry | undefined>();
  const blobs = new Map<string, Buffer>();
  const isRead = new Set<BytePath>();
  // Git would empty a directory to make room for a file of its name, whatever had to stay in it.
  const occupied = new Set([...submodules].flatMap(parentsOf));
  const { censor } = options;
  let parentNames: Buffer | undefined;
  let totalBytes = 0;

  function namesSecret(path: BytePath): boolean {
    if (!censor?.bytes(bytesOf(path))) return false;
    return censor.bytes(bytesOf(path), (parentNames ??= joinRecords([...parent.keys()]))) !== undefined;
  }

  async function censored(path: BytePath, content: Buffer): Promise<Buffer> {
    if (!censor?.bytes(content)) return content;
    const id = parent.get(path)?.id;
    const clean = censor.bytes(content, id ? (await store.readBlobs([id])).get(id) : undefined);
    if (clean) censor.onCensored(textOf(path));
    return clean ?? content;
  }

  function objection({ path, size, found }: Candidate): string | undefined {
    const {
      maxFileBytes = DEFAULT_LIMITS.maxFileBytes,
      maxTotalBytes = DEFAULT_LIMITS.maxTotalBytes,
      maxFiles = DEFAULT_LIMITS.maxFiles,
    } = options;
    if (!isUtf8(bytesOf(path))) return "its name is not UTF-8";
    if (namesSecret(path)) return "its name holds a secret";
    if (isUnderAny(path, submodules)) return "it belongs to a submodule";
    if (occupied.has(path)) return "it replaces a directory that holds something which has to stay";
    if (found?.mode === "special") return "it is not a file or a symbolic link";
    if (size > maxFileBytes) return `it has ${size} bytes, and a file may have ${maxFileBytes}`;
    if (changes.size >= maxFiles) return `a change may have ${maxFiles} files`;
    if (totalBytes + size > maxTotalBytes) return `a change may have ${maxTotalBytes} bytes in all`;
    return undefined;
  }

  async function read(path: BytePath, found: Found): Promise<Entry> {
    const content = await censored(path, readContent(root, path, found));
    const id = blobId(content);
    blobs.set(id, content);
    isRead.add(path);
    return { mode: found.mode, id };
  }

  for (const candidate of byPriority(await findCandidates(source, scan, parent), parent)) {
    const { path, size, found } = candidate;
    const reason = objection(candidate);
    if (reason) {
      leftOut.set(path, reason);
      if (parent.has(path)) for (const directory of parentsOf(path)) occupied.add(directory);
      continue;
    }
    try {
      const entry = found ? await read(path, found) : candidate.entry;
      if (!isSameEntry(entry, parent.get(path))) changes.set(path, entry);
      totalBytes += size;
    } catch (error) {
      leftOut.set(path, unreadable(error));
    }
    await pace();
  }

  // The files are read back from the tree that git made, so the two cannot disagree.
  const raw = await store.writeTree(options.parent, changes, [...blobs.values()]);
  const allowed = changes.size > 0 ? await store.entries(raw) : parent;
  const files = new Map<BytePath, { mode: string; content: Buffer }>();
  for (const [path, entry] of changes) {
    const content = entry?.mode.startsWith("100") && isRead.has(path) && blobs.get(entry.id);
    if (entry && !allowed.has(path)) leftOut.set(path, "git does not allow its name");
    else if (entry && content) files.set(path, { mode: entry.mode, content });
  }
  const { tree, leftOut: refused } =
    files.size > 0 ? await applyAttributes({ ...source, parent, tree: raw, files }) : { tree: raw, leftOut: [] };
  for (const [path, reason] of refused) leftOut.set(path, reason);
  const result = tree === raw ? allowed : await store.entries(tree);
  return {
    tree,
    files: await listFiles(store, parent, result, blobs),
    leftOut: [...leftOut.keys()]
      .toSorted()
      .map((path) => ({ path: textOf(path) || ".", reason: leftOut.get(path) ?? "" })),
  };
}

async function findCandidates({ root, baseline }: Source, scan: Scan, parent: Entries): Promise<Candidate[]> {
  const candidates = new Map<BytePath, Candidate>();
  // The copy may have started from another tree than the parent's.
  for (const path of changedPaths(parent, baseline.entries)) {
    const entry = baseline.entries.get(path);
    candidates.set(path, { path, entry, size: entry ? (scan.files.get(path)?.size ?? 0) : 0 });
  }
  for (const [path, { mode }] of baseline.known) {
    if (mode === SUBMODULE || scan.files.has(path) || isUnderAny(path, scan.skipped)) continue;
    if (parent.has(path)) candidates.set(path, { path, size: 0 });
    else candidates.delete(path);
  }
  for (const [path, found] of scan.files) {
    if (!isUntouched(baseline, root, path, found)) candidates.set(path, { path, found, size: found.size });
    await pace();
  }
  return [...candidates.values()];
}

/** What is kept when not everything fits: edits, then deletions, then new files, shallow and small ones first. */
function byPriority(candidates: Candidate[], parent: Entries): Candidate[] {
  return candidates
    .map((candidate) => {
      const { path, found, entry } = candidate;
      const tracked = (found ?? entry) ? 0 : 1;
      return { candidate, rank: parent.has(path) ? tracked : 2 + parentsOf(path).length };
    })
    .toSorted((a, b) => a.rank - b.rank || a.candidate.size - b.candidate.size)
    .map(({ candidate }) => candidate);
}

async function listFiles(
  store: Store,
  parent: Entries,
  result: Entries,
  read: Map<string, Buffer>,
): Promise<ChangedFile[]> {
  const paths = changedPaths(parent, result);
  const ids = new Set(paths.flatMap((path) => result.get(path)?.id ?? []));
  const blobs = new Map([...read, ...(await store.readBlobs([...ids].filter((id) => !read.has(id))))]);
  return paths.map((path) => {
    const entry = result.get(path);
    if (!entry) return { path: textOf(path), deleted: true };
    return { path: textOf(path), mode: entry.mode as FileMode, content: blobs.get(entry.id)!.toString("base64") };
  });
}
