import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { directoriesOf, joinRecords, splitRecords, under, type BytePath } from "./byte-path.ts";
import { pace } from "./pace.ts";
import { NEVER_COLLECTED, type Entries, type Store } from "./store.ts";
import { isGone, listDirectory, readContent, type Found } from "./tree-reader.ts";

const MAX_NEW_PATH_BYTES = 1024;
const MAX_IGNORE_FILE_BYTES = 1024 * 1024;

export interface Scan {
  /** Everything but directories that is tracked, or not ignored. */
  files: Map<BytePath, Found>;
  /** The outermost ignored files and directories. */
  ignored: Set<BytePath>;
  /** What could not be looked at, and why. */
  skipped: Map<BytePath, string>;
}

interface ScanOptions {
  store: Store;
  scratch: string;
  root: string;
  tracked: Entries[];
  excludes?: readonly string[];
}

/**
 * Lists a work tree without letting git into it. Git still decides what is ignored, but in a skeleton that holds only
 * directories and the .gitignore files, so a nested repository is a directory like any other.
 */
export async function scanTree({ store, scratch, root, tracked, excludes = [] }: ScanOptions): Promise<Scan> {
  const scan: Scan = { files: new Map(), ignored: new Set(), skipped: new Map() };
  const trackedDirectories = directoriesOf(...[...new Set(tracked)].map((entries) => entries.keys()));
  const dir = mkdtempSync(join(scratch, "scan-"));
  const skeleton = join(dir, "skeleton");
  const queue: BytePath[] = [""];
  const undecided = new Map<BytePath, Found>();

  function keep(path: BytePath, found: Found): void {
    if (found.mode === "directory") queue.push(path);
    else scan.files.set(path, found);
  }

  function visit(directory: BytePath): void {
    for (const [name, found] of listDirectory(root, directory)) {
      if (name === ".git") continue;
      const path = directory ? `${directory}/${name}` : name;
      const isTracked =
        found.mode === "directory" ? trackedDirectories.has(path) : tracked.some((tree) => tree.has(path));
      if (isTracked) keep(path, found);
      else if (path.length <= MAX_NEW_PATH_BYTES) undecided.set(path, found);
      else scan.skipped.set(path, `its path is longer than ${MAX_NEW_PATH_BYTES} bytes`);
      if (name === ".gitignore") copyIgnoreFile(directory, path, found);
    }
  }

  function copyIgnoreFile(directory: BytePath, path: BytePath, found: Found): void {
    if (!found.mode.startsWith("100") || found.size > MAX_IGNORE_FILE_BYTES) return;
    mkdirSync(under(skeleton, directory), { recursive: true });
    try {
      writeFileSync(under(skeleton, path), readContent(root, path, found));
    } catch {
      // As in git, rules that cannot be read do not apply.
    }
  }

  async function decide(): Promise<void> {
    for (const [path, { mode }] of undecided) {
      if (mode === "directory") mkdirSync(under(skeleton, path), { recursive: true });
    }
    const output = await store.git(["check-ignore", "--no-index", "--stdin", "-z"], {
      // The "./" keeps a leading colon from being read as pathspec magic.
      input: joinRecords([...undecided.keys()].map((path) => `./${path}`)),
      env: { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.excludesFile", GIT_CONFIG_VALUE_0: join(dir, "excludes") },
      workTree: skeleton,
      okExitCode: 1,
    });
    for (const record of splitRecords(output)) scan.ignored.add(record.slice(2));
    for (const [path, found] of undecided) if (!scan.ignored.has(path)) keep(path, found);
    undecided.clear();
  }

  try {
    mkdirSync(skeleton);
    writeFileSync(join(dir, "excludes"), [...NEVER_COLLECTED, ...excludes].join("\n"));
    for (let directory = queue.pop(); directory !== undefined; directory = queue.pop()) {
      try {
        visit(directory);
      } catch (error) {
        // A missing root is not an agent deleting every file.
        if (isGone(error) && directory === "") throw error;
        if (!isGone(error)) scan.skipped.set(directory, unreadable(error));
      }
      await pace();
      // One git call for each level of new directories, so an ignored one is never entered.
      if (queue.length === 0 && undecided.size > 0) await decide();
    }
    return scan;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

export function unreadable(error: unknown): string {
  return `it could not be read (${(error as NodeJS.ErrnoException).code})`;
}
