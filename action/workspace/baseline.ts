import { statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isUnderAny, splitName, type BytePath } from "./byte-path.ts";
import { pace } from "./pace.ts";
import { SUBMODULE, type Entries } from "./store.ts";
import { blobId, isGone, listDirectory, readContent, type Found } from "./tree-reader.ts";

/** GitHub takes no larger file. Above this, only the stamp tells whether a file was touched. */
const MAX_HASHED_BYTES = 100 * 1024 * 1024;

/** What stood in a copy when it was handed over. Whatever is still so is not the agent's doing. */
export interface Baseline {
  /** The tree that was asked for. */
  entries: Entries;
  /** What was really there, with setup's additions and changes. */
  files: ReadonlyMap<BytePath, Found & { id: string | undefined }>;
  /** What setup made and .gitignore hid at the time. */
  ignored: ReadonlySet<BytePath>;
  takenAt: number;
}

/** The blob id of each file in a work tree, where it is known. */
export type KnownFiles = ReadonlyMap<BytePath, string | undefined>;

export function knownFilesOf(entries: Entries): Map<BytePath, string | undefined> {
  return new Map([...entries].flatMap(([path, { mode, id }]) => (mode === SUBMODULE ? [] : [[path, id]])));
}

/** Stamps the known files of a work tree. `clockFile` is a file of the worker's on the same file system. */
export async function takeBaseline(
  root: string,
  clockFile: string,
  { entries, known, ignored = new Set() }: { entries: Entries; known: KnownFiles; ignored?: ReadonlySet<BytePath> },
): Promise<Baseline> {
  const takenAt = touch(clockFile);
  const files = new Map<BytePath, Found & { id: string | undefined }>();
  for (const directory of new Set([...known.keys()].map((path) => splitName(path)[0]))) {
    try {
      for (const [name, found] of listDirectory(root, directory)) {
        const path = directory ? `${directory}/${name}` : name;
        if (known.has(path) && found.mode !== "directory") files.set(path, { ...found, id: known.get(path) });
      }
    } catch (error) {
      if (!isGone(error)) throw error;
    }
    await pace();
  }
  // File times move in ticks. A write in the same tick as the copy would leave a stamp as it was.
  while (touch(clockFile) === takenAt) await sleep(1);
  return { entries, files, ignored, takenAt };
}

/** Whether a file is as it was handed over. It is read only when its stamp has changed and its size has not. */
export function isUntouched(baseline: Baseline, root: string, path: BytePath, found: Found): boolean {
  const before = baseline.files.get(path);
  if (!before) return found.changedAt <= baseline.takenAt && isUnderAny(path, baseline.ignored);
  if (before.stamp === found.stamp) return true;
  if (before.id === undefined || before.mode !== found.mode || before.size !== found.size) return false;
  return hashFile(root, path, found) === before.id;
}

export function hashFile(root: string, path: BytePath, found: Found): string | undefined {
  if (found.mode === "special" || found.size > MAX_HASHED_BYTES) return undefined;
  try {
    return blobId(readContent(root, path, found));
  } catch {
    return undefined;
  }
}

function touch(file: string): number {
  writeFileSync(file, "tick");
  return statSync(file).ctimeMs;
}
