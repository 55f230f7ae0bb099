import { LRUCache } from "lru-cache";
import { type GitStore, NO_SHA } from "./store.ts";

export interface FileDiff {
  path: string;
  previousPath?: string;
  status: "added" | "removed" | "modified" | "renamed" | "changed";
  sha: string;
  additions: number;
  deletions: number;
  /** The hunks alone; empty for a binary file or a pure rename. */
  patch: string;
}

export interface Diff {
  text: string;
  files: FileDiff[];
}

const STATUS: Record<string, FileDiff["status"]> = { A: "added", D: "removed", R: "renamed", T: "changed" };

function hunksOf(section: string): string {
  const start = section.indexOf("\n@@ ");
  return start < 0 ? "" : section.slice(start + 1).replace(/\n$/, "");
}

// Each page of a pull request's files, and each of its threads, asks for the same diff.
const diffs = new LRUCache<string, Diff, () => Promise<Diff>>({
  maxSize: 64 << 20,
  sizeCalculation: (it) => it.text.length + 200 * (it.files.length + 1),
  ignoreFetchAbort: true,
  fetchMethod: (_key, _stale, { context: compute }) => compute(),
});

/** The difference between two commits or trees. */
export function diff(store: GitStore, from: string, to: string): Promise<Diff> {
  return diffs.forceFetch(from + to + store.dir, { context: async () => parseDiff(await store.diff(from, to)) });
}

function parseDiff(output = ""): Diff {
  const listEnd = output.indexOf("\0\0");
  if (listEnd < 0) return { text: "", files: [] };
  const text = output.slice(listEnd + 2);
  const fields = output.slice(0, listEnd).split("\0").values();
  const sections = text.split("\ndiff --git ").values();
  const next = (source: Iterator<string, undefined>): string => source.next().value ?? "";
  const files: FileDiff[] = [];
  for (const record of fields) {
    const [, , oldSha = "", newSha = "", letters = ""] = record.split(" ");
    const status = STATUS[letters.charAt(0)] ?? "modified";
    const previousPath = status === "renamed" ? next(fields) : undefined;
    // Git prints a change of type as a removal and an addition.
    const parts = status === "changed" ? [next(sections), next(sections)] : [next(sections)];
    const patch = parts.map(hunksOf).filter(Boolean).join("\n");
    const count = (sign: string): number => patch.split(`\n${sign}`).length - 1;
    const sha = newSha === NO_SHA ? oldSha : newSha;
    files.push({ path: next(fields), previousPath, status, sha, patch, additions: count("+"), deletions: count("-") });
  }
  return { text, files };
}

export interface PatchLine {
  /** Lines below the first hunk header, as GitHub counts them. */
  position: number;
  /** The position of the header of this line's hunk. */
  hunk: number;
  LEFT?: number;
  RIGHT?: number;
}

/** The lines of a patch that can take a review comment, with their numbers on each side. */
export function patchLines(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  let [left, right, hunk] = [0, 0, 0];
  for (const [position, text] of patch.split("\n").entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [left, right, hunk] = [Number(header[1]), Number(header[2]), position];
    else if (text.startsWith("+")) lines.push({ position, hunk, RIGHT: right++ });
    else if (text.startsWith("-")) lines.push({ position, hunk, LEFT: left++ });
    else if (text.startsWith(" ")) lines.push({ position, hunk, LEFT: left++, RIGHT: right++ });
  }
  return lines;
}
