import type { Continuation } from "../../agents/prompt/gate.ts";
import { textOf } from "../workspace/byte-path.ts";
import { FILE_HEADER, HUNK_HEADER, linesOf, type Patch } from "./patch.ts";

/** What follows a newline at the start of a file, a hunk and a line. */
const BOUNDARIES = [FILE_HEADER, HUNK_HEADER, ""];

export interface DiffPart {
  text: string;
  paths: Set<string>;
  continues?: Continuation;
}

/** The parts' texts, joined, are the whole diff. An empty diff is one empty part. */
export function split(patch: Patch, maxBytes: number): DiffPart[] {
  const { bytes } = patch;
  const parts: DiffPart[] = [];
  let partEnd = 0;
  for (const { start, end, path, line } of linesOf(patch)) {
    if (start < partEnd) parts.at(-1)!.paths.add(path);
    while (partEnd < end) {
      const from = partEnd;
      partEnd += lengthOfPart(bytes.slice(from, from + 2 * maxBytes + FILE_HEADER.length), maxBytes);
      const midLine = from > start;
      const continues = midLine || !bytes.startsWith(FILE_HEADER, from) ? { path, line, midLine } : undefined;
      parts.push({ text: textOf(bytes.slice(from, partEnd)), paths: new Set([path]), continues });
    }
  }
  return parts.length > 0 ? parts : [{ text: "", paths: new Set() }];
}

/** Ends before the file, hunk or line that crosses the limit, unless that is too long for any part. */
function lengthOfPart(rest: string, maxBytes: number): number {
  if (rest.length <= maxBytes) return rest.length;
  let earliest = 1;
  for (const [level, boundary] of BOUNDARIES.entries()) {
    const start = rest.lastIndexOf(`\n${boundary}`, maxBytes - 1) + 1;
    if (start < earliest) continue;
    const ends = BOUNDARIES.slice(0, level + 1).map((next) => rest.indexOf(`\n${next}`, start) + 1 || rest.length);
    if (Math.min(...ends) - start <= maxBytes) return start;
    earliest = start;
  }
  // Not inside a UTF-8 character, which has up to three of these after its first byte.
  return maxBytes - /[\x80-\xbf]{0,3}$/.exec(rest.slice(maxBytes - 2, maxBytes + 1))![0].length;
}
