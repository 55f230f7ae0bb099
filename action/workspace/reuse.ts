// Copying 100,000 files takes seconds, and asking for their change times a fraction of one. So a copy in which nothing
// runs any more is used again, once all that was written, moved or linked in it has been taken out.
import { chmodSync, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { HAS_FILTER } from "../sandbox/seccomp.ts";
import { isUnderAny, joinRecords, splitName, splitRecords, under, type BytePath } from "./byte-path.ts";
import { stillHolds, type Moment } from "./clock.ts";
import { removeDirectory } from "./directories.ts";
import { pace } from "./pace.ts";

/** ext4, XFS and Btrfs. Others may miss a write through `mmap`, as tmpfs does, or a rename. */
const KEEPS_CHANGE_TIMES = new Set([0xef53, 0x58465342, 0x9123683e]);
export const PARTS = ["tree", "home"];

/** A copy as it stood at one moment. Paths start with one of its parts. */
export interface Marked {
  dir: string;
  moment: Moment;
  /** Each directory's inode. */
  directories: Map<BytePath, number>;
}

/** For each directory that was written, the names that are left in it. All that is left is as it was marked. */
export type Remains = ReadonlyMap<BytePath, ReadonlySet<BytePath>>;

export function canReuse(dir: string): boolean {
  return process.platform === "linux" && HAS_FILTER && KEEPS_CHANGE_TIMES.has(statfsSync(dir).type);
}

/** Records the directories at and below `paths`, in a copy that only the worker has written. */
export async function noteDirectories(dir: string, paths: BytePath[], into: Map<BytePath, number>): Promise<void> {
  const queue = [...paths];
  for (let path = queue.pop(); path !== undefined; path = queue.pop()) {
    const stats = lstatSync(under(dir, path));
    if (!stats.isDirectory()) continue;
    into.set(path, stats.ino);
    for (const entry of readdirSync(under(dir, path), { encoding: "latin1", withFileTypes: true })) {
      if (entry.isDirectory()) queue.push(`${path}/${entry.name}`);
    }
    await pace();
  }
}

/** Removes whatever is not as it was marked. Throws when it cannot be sure of that, and the copy is then of no use. */
export async function strip(marked: Marked): Promise<Remains> {
  const { dir, directories, moment } = marked;
  const listings = await Promise.all(PARTS.map((part) => changedIn(marked, part)));
  if (!stillHolds(moment)) throw new Error("The clock was set back.");
  const trash = join(dir, "trash");
  mkdirSync(trash);
  const removed = new Set<BytePath>();
  const written = new Set<BytePath>();
  // Each record is "TYPE INODE PATH", and a directory comes before what it holds.
  for (const record of listings.flat()) {
    const space = record.indexOf(" ", 2);
    const path = record.slice(space + 1);
    if (isUnderAny(path, removed)) continue;
    if (record[0] === "d" && directories.get(path) === Number(record.slice(2, space))) {
      chmodSync(under(dir, path), 0o700);
      written.add(path);
    } else {
      if (PARTS.includes(path)) throw new Error(`The ${path} was replaced.`);
      renameSync(under(dir, path), join(trash, String(removed.size)));
      removed.add(path);
      // Writing a file in place leaves the time of its directory alone.
      written.add(splitName(path)[0]);
    }
    await pace();
  }
  const remains = new Map<BytePath, Set<BytePath>>();
  for (const path of written) remains.set(path, await renew(marked, path));
  await removeDirectory(trash);
  return remains;
}

async function changedIn({ dir, moment }: Marked, part: string): Promise<string[]> {
  const args = [part, "-cnewer", moment.file, "-printf", String.raw`%y %i %p\0`];
  const { stdout } = await execa("find", args, { cwd: dir, stdin: "ignore", encoding: "buffer" });
  return splitRecords(Buffer.from(stdout));
}

/** Moves a directory's contents to a new one, since it may have been given an ACL, attributes or flags. */
async function renew({ dir, directories }: Marked, path: BytePath): Promise<Set<BytePath>> {
  const fresh = join(dir, "fresh");
  mkdirSync(fresh);
  const names = readdirSync(under(dir, path), "latin1");
  for (const name of names) {
    renameSync(under(dir, `${path}/${name}`), under(fresh, name));
    await pace();
  }
  rmdirSync(under(dir, path));
  renameSync(fresh, under(dir, path));
  directories.set(path, lstatSync(under(dir, path)).ino);
  return new Set(names);
}

/** Makes a stripped copy equal to the directory that it was cloned from. */
export async function refill({ dir, directories }: Marked, remains: Remains, source: string): Promise<void> {
  const missing = [...remains].flatMap(([path, left]) => {
    chmodSync(under(dir, path), lstatSync(under(source, path)).mode);
    return readdirSync(under(source, path), "latin1").flatMap((name) => (left.has(name) ? [] : `${path}/${name}`));
  });
  if (missing.length === 0) return;
  const copy = ["cp", "-a", "--reflink=auto", "--parents", "-t", dir, "--"];
  await execa("xargs", ["-0", ...copy], { cwd: source, input: joinRecords(missing), stdout: "ignore" });
  await noteDirectories(dir, missing, directories);
}

/** Those of the paths, each within the tree, that a stripped copy no longer has. */
export function lostFrom(remains: Remains, paths: Iterable<BytePath>): BytePath[] {
  const decided = new Map<BytePath, boolean>([["", true]]);
  function isLeft(path: BytePath): boolean {
    const [directory, name] = splitName(path);
    if (!decided.has(directory)) decided.set(directory, isLeft(directory));
    return decided.get(directory)! && (remains.get(directory ? `tree/${directory}` : "tree")?.has(name) ?? true);
  }
  return [...paths].filter((path) => !isLeft(path));
}
