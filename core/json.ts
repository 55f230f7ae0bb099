// JSON from a worker or an agent. A byte of `[],` becomes a hundred bytes of heap, and all that walks a value recurses.
import { LIMITS } from "./limits.ts";

/** Throws a `RangeError` before it builds a value that is past the limits, and a `SyntaxError` for what is not JSON. */
export function parseJson(text: string): unknown {
  const marks = /["[\]{},]/g;
  let [values, depth] = [0, 0];
  for (let mark; (mark = marks.exec(text)?.[0]);) {
    if (mark === '"') marks.lastIndex = endOfString(text, marks.lastIndex);
    else if (mark !== ",") depth += "[{".includes(mark) ? 1 : -1;
    if ("[{,".includes(mark)) values++;
    if (depth < 0) break;
    if (depth > LIMITS.jsonDepth) throw new RangeError(`It is nested more than ${LIMITS.jsonDepth} deep. Flatten it.`);
    if (values > LIMITS.jsonValues) throw new RangeError(`It holds more than ${LIMITS.jsonValues} values. Send fewer.`);
  }
  return JSON.parse(text);
}

function endOfString(text: string, from: number): number {
  for (let quote = text.indexOf('"', from); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (text[quote - slashes - 1] === "\\") slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return text.length;
}
