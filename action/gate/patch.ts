// Reads git's patch format. No line of a file can pass for a header, since git puts a sign before each.
import type { BytePath } from "../workspace/byte-path.ts";

/** A diff with one character for each byte, and its files in the same order. */
export interface Patch {
  bytes: BytePath;
  paths: string[];
}

export interface PatchLine {
  /** Offsets in the patch. The end is past the newline. */
  start: number;
  end: number;
  path: string;
  /** Undefined for a header. */
  sign: string | undefined;
  /** In the new version; for a header or a removed line, that of the next line there. */
  line: number;
}

export const FILE_HEADER = "diff --git ";
export const HUNK_HEADER = "@@ ";

export function* linesOf({ bytes, paths }: Patch): Generator<PatchLine> {
  let [header, file, line, inHunk] = ["", -1, 1, false];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf("\n", start) + 1 || bytes.length;
    let sign: string | undefined;
    if (bytes.startsWith(FILE_HEADER, start)) {
      const text = bytes.slice(start, end);
      // A file that becomes a link has the same header twice.
      if (text !== header) file += 1;
      [header, line, inHunk] = [text, 1, false];
    } else if (bytes.startsWith(HUNK_HEADER, start)) {
      line = Math.max(1, Number(/\+(\d+)/.exec(bytes.slice(start, end))![1]));
      inHunk = true;
    } else if (inHunk) sign = bytes[start];
    yield { start, end, path: paths[file]!, sign, line };
    if (sign === "+" || sign === " ") line += 1;
  }
}
