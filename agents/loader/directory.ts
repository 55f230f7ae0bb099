// A source that is a directory on this machine.
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Entry, isTeamFile, type Source } from "./source.ts";

/** `name` is `owner/repo` where that is known. Links are listed, and never followed. */
export function directorySource(directory: string, name = ""): Source {
  const entries: Entry[] = [];
  const pending = readdirSync(directory);
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    // Every folder on the way to a team's file counts as one, so nothing else is walked.
    if (!isTeamFile(path)) continue;
    const stats = lstatSync(join(directory, path));
    if (stats.isDirectory()) {
      for (const child of readdirSync(join(directory, path))) pending.push(`${path}/${child}`);
    } else {
      const mode = stats.isFile() ? (stats.mode & 0o100 ? "100755" : "100644") : "120000";
      entries.push({ path, mode, size: stats.size });
    }
  }
  // For many small files, reading in turn is several times quicker than the thread pool.
  const read = async (paths: string[]): Promise<Map<string, Uint8Array>> =>
    new Map(paths.map((path) => [path, readFileSync(join(directory, path))]));
  return { name, entries, read };
}
