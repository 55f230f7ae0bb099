import { lstatSync } from "node:fs";
import { directoriesOf, isUnderAny, splitName, under, type BytePath } from "./byte-path.ts";
import { markMoment, stillHolds, type Moment } from "./clock.ts";
import { pace } from "./pace.ts";
import type { Entries } from "./store.ts";
import { blobId, isGone, readContent, type Found } from "./tree-reader.ts";

/** GitHub takes no larger file. Above this, only the change time tells whether a file was touched. */
const MAX_HASHED_BYTES = 100 * 1024 * 1024;

/** The files of a work tree, each with its blob id where that is known. */
export type KnownFiles = ReadonlyMap<BytePath, { mode: string; id: string | undefined }>;

export interface Contents {
  /** The tree that was asked for. */
  entries: Entries;
  /** What is really there, with setup's additions and changes. */
  known: KnownFiles;
  /** What setup made and .gitignore hid at the time. */
  ignored: ReadonlySet<BytePath>;
}

/** What stood in a copy when it was handed over. Whatever is still so is not the agent's doing. */
export interface Baseline extends Contents {
  /** The inode of each directory above a known file. Moving a directory leaves the times of its files as they were. */
  directories: ReadonlyMap<BytePath, number>;
  moment: Moment;
}

/** Looks at directories only, which are far fewer than files. */
export async function takeBaseline(root: string, clockFile: string, contents: Contents): Promise<Baseline> {
  const directories = new Map<BytePath, number>();
  for (const path of directoriesOf(contents.known.keys())) {
    try {
      directories.set(path, lstatSync(under(root, path)).ino);
    } catch (error) {
      if (!isGone(error)) throw error;
    }
    await pace();
  }
  return { ...contents, directories, moment: await markMoment(clockFile) };
}

/** Whether a file is as it was handed over. It is read only when it may have been written or moved. */
export function isUntouched(baseline: Baseline, root: string, path: BytePath, found: Found): boolean {
  const { known, ignored, directories, moment } = baseline;
  const before = known.get(path);
  const isOld = found.changedAt <= moment.changedAt;
  if (!before) return isOld && isUnderAny(path, ignored);
  const isInPlace = isOld && found.directory === directories.get(splitName(path)[0]);
  if (before.id === undefined) return isInPlace;
  if (isInPlace && stillHolds(moment)) return true;
  return before.mode === found.mode && hashFile(root, path, found) === before.id;
}

export function hashFile(root: string, path: BytePath, found: Found): string | undefined {
  if (found.mode === "special" || found.size > MAX_HASHED_BYTES) return undefined;
  try {
    return blobId(readContent(root, path, found));
  } catch {
    return undefined;
  }
}
