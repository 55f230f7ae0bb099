import { lstatSync, mkdirSync, renameSync, rmdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { isUnderAny, joinRecords, parentsOf, splitName, under, type BytePath } from "./byte-path.ts";
import { changedPaths, SUBMODULE, type Entries, type Store } from "./store.ts";

interface Move {
  store: Store;
  /** A work tree in which nothing is running. */
  root: string;
  /** An unused path on the same file system. */
  staging: string;
  /** An index that holds `to`. */
  index: string;
  to: Entries;
  paths: BytePath[];
}

/** The files that differ, and those that a changed .gitattributes may have written in another way. */
export function pathsToMove(from: Entries, to: Entries): BytePath[] {
  const paths = changedPaths(from, to);
  const ruled = new Set(
    paths.map(splitName).flatMap(([directory, name]) => (name === ".gitattributes" ? directory : [])),
  );
  return ruled.size > 0 ? [...new Set([...paths, ...[...to.keys()].filter((path) => isUnderAny(path, ruled))])] : paths;
}

/**
 * Brings some paths of a work tree to their state in another tree. Setup may have left links and FIFOs anywhere, so git
 * writes into an empty directory, and the files are moved in through real directories only.
 */
export async function movePaths({ store, root, staging, index, to, paths }: Move): Promise<void> {
  const isDirectory = (path: BytePath): boolean =>
    lstatSync(under(root, path), { throwIfNoEntry: false })?.isDirectory() ?? false;

  async function remove(path: BytePath): Promise<void> {
    await rm(under(root, path), { recursive: true, force: true });
  }

  for (const path of paths) {
    if (to.has(path) || !parentsOf(path).every(isDirectory)) continue;
    await remove(path);
    try {
      for (const parent of parentsOf(path).toReversed()) rmdirSync(under(root, parent));
    } catch {
      // The first directory that is not empty stays, with all above it.
    }
  }

  const written = paths.filter((path) => to.has(path));
  if (written.length === 0) return;
  mkdirSync(staging);
  await store.git(["checkout-index", "-z", "--stdin"], {
    index,
    workTree: staging,
    input: joinRecords(written),
    converts: true,
  });
  for (const path of written) {
    for (const parent of parentsOf(path)) {
      if (isDirectory(parent)) continue;
      await remove(parent);
      mkdirSync(under(root, parent));
    }
    if (to.get(path)?.mode === SUBMODULE && isDirectory(path)) continue;
    await remove(path);
    renameSync(under(staging, path), under(root, path));
  }
  await rm(staging, { recursive: true });
}
