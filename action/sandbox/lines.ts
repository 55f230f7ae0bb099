import type { Readable } from "node:stream";

export const MAX_LINE_BYTES = 1024 * 1024;
export const CUT_MARKER = " [line cut]";

/** Calls `onLine` for each line, holding at most `MAX_LINE_BYTES`. Resolves when the stream closes. */
export function readLines(stream: Readable, onLine: (line: string) => void): Promise<void> {
  let pieces: Buffer[] = [];
  let length = 0;

  function add(piece: Buffer): void {
    if (length < MAX_LINE_BYTES) pieces.push(piece.subarray(0, MAX_LINE_BYTES - length));
    length += piece.length;
  }

  function flush(): void {
    const text = Buffer.concat(pieces).toString();
    const line = length > MAX_LINE_BYTES ? text + CUT_MARKER : text.replace(/\r$/, "");
    pieces = [];
    length = 0;
    onLine(line);
  }

  stream.on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, start)) {
      add(chunk.subarray(start, end));
      flush();
      start = end + 1;
    }
    add(chunk.subarray(start));
  });
  // A reset from a killed process is just the end of its output.
  stream.on("error", () => {});
  return new Promise((resolve) => {
    stream.on("close", () => {
      if (length > 0) flush();
      resolve();
    });
  });
}
