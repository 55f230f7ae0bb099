import type { Readable } from "node:stream";

export const MAX_LINE_BYTES = 1024 * 1024;
export const CUT_MARKER = " [line cut]";

/** Calls `onLine` for each line, holding at most `MAX_LINE_BYTES`. Resolves when the stream closes. */
export function readLines(stream: Readable, onLine: (line: string) => void): Promise<void> {
  // One buffer for every line, as a chunk's own memory may be used again. Only the part that is written takes up room.
  const held = Buffer.allocUnsafeSlow(MAX_LINE_BYTES);
  let length = 0;

  function add(chunk: Buffer, start: number, end: number): void {
    if (length < MAX_LINE_BYTES) chunk.copy(held, length, start, end);
    length += end - start;
  }

  function flush(): void {
    const text = held.toString("utf8", 0, Math.min(length, MAX_LINE_BYTES));
    const line = length > MAX_LINE_BYTES ? text + CUT_MARKER : text.endsWith("\r") ? text.slice(0, -1) : text;
    length = 0;
    onLine(line);
  }

  stream.on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, start)) {
      add(chunk, start, end);
      flush();
      start = end + 1;
    }
    add(chunk, start, chunk.length);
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
