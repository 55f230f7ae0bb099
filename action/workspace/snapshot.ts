// What setup made of a copy, kept as the source of the copies that assignments get.
import { lstatSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { hashFile, isUntouched, type Baseline, type Contents } from "./baseline.ts";
import type { BytePath } from "./byte-path.ts";
import { removeDirectory, unlockDirectory } from "./directories.ts";
import { pace } from "./pace.ts";
import { scanTree } from "./scan.ts";
import type { Store } from "./store.ts";

/** A tree and home as setup left them. Nothing runs in it again. */
export interface Snapshot extends Contents {
  dir: string;
}

export async function takeSnapshot(store: Store, scratch: string, dir: string, before: Baseline): Promise<Snapshot> {
  const root = join(dir, "tree");
  await unlockDirectory(dir);
  const [{ files, ignored }] = await Promise.all([
    scanTree({ store, scratch, root, tracked: [before.entries] }),
    emptyGitDirectory(join(root, ".git"), join(dir, "modules")),
  ]);
  const known = new Map<BytePath, { mode: string; id: string | undefined }>();
  for (const [path, found] of files) {
    const same = isUntouched(before, root, path, found) && before.known.get(path);
    known.set(path, same || { mode: found.mode, id: hashFile(root, path, found) });
    await pace();
  }
  return { dir, entries: before.entries, known, ignored };
}

/** Each copy gets a new one. Only the repositories of submodules that setup cloned are kept, since their folders name them. */
async function emptyGitDirectory(git: string, aside: string): Promise<void> {
  const modules = join(git, "modules");
  const hasModules = [git, modules].every((path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory());
  if (hasModules) renameSync(modules, aside);
  await removeDirectory(git);
  if (!hasModules) return;
  mkdirSync(git);
  renameSync(aside, modules);
}
