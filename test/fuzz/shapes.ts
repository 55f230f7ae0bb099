// Inputs that can be made at any size, so that one generator finds both wrong answers and time that outgrows the input.
import * as fc from "fast-check";

export type Shape = (size: number) => string;

const NOISE = [" ", "\t", "\n", "\r\n", "\r", "a", "1", "\0", "\uFEFF", "\u200B", "\u00A0", "\u2028", "\uD83D", "😀"];

function pump(unit: string, size: number): string {
  return unit.repeat(Math.ceil(size / (unit.length || 1)));
}

/** Pieces of a grammar, with two runs that grow: as brackets open and close, or as spaces lie before a failing match. */
export function texts(pieces: string[], frames: string[] = ["§"]): fc.Arbitrary<Shape> {
  const piece = fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 3 }, fc.constantFrom(...NOISE));
  const run = (minLength: number, maxLength: number) =>
    fc.array(piece, { minLength, maxLength }).map((parts) => parts.join(""));
  return fc
    .tuple(fc.constantFrom(...frames), run(0, 4), run(1, 2), run(0, 2), run(0, 2), run(0, 2))
    .map(([frame, before, first, between, second, after]) => (size) => {
      const each = second ? size / 2 : size;
      return frame.replace("§", () => before + pump(first, each) + between + pump(second, each) + after);
    });
}

const ODD = ["-1", "0.5", "1e308", "1e999", "9007199254740993", "null", '""', "[]", "{}", '{"__proto__":{"a":1}}'];

/** A sound message in which one value is odd, long, deep or repeated. */
export function messages(samples: object[], words: fc.Arbitrary<Shape>): fc.Arbitrary<Shape> {
  const value = fc.oneof(fc.constantFrom(...ODD), fc.json({ maxDepth: 2 }));
  const list = (item: string, size: number) => `[${pump(`${item},`, size)}${item}]`;
  const fillers = (old: string): fc.Arbitrary<Shape> =>
    fc.oneof(
      value.map((json) => () => json),
      words.map((shape) => (size: number) => JSON.stringify(shape(size / 2))),
      fc.oneof(value, fc.constant(old.replace(/^\[(.+)\]$/, "$1"))).map((item) => (size: number) => list(item, size)),
      fc.constant((size: number) => `${pump("[", size / 2)}${pump("]", size / 2)}`),
      fc.constant((size: number) => `{${Array.from({ length: size / 10 }, (_, n) => `"k${n}":1`).join()}}`),
    );
  return fc
    .constantFrom(...samples.flatMap(holesIn))
    .chain(({ frame, old }) => fillers(old).map((fill) => (size: number) => frame.replace('"§"', () => fill(size))));
}

/** The sample once for each of its values, with that value taken out. */
function holesIn(sample: object): { frame: string; old: string }[] {
  const values: unknown[] = [];
  JSON.stringify(sample, (_, value) => (values.push(value), value));
  return values.map((old, hole) => {
    let seen = 0;
    return { frame: JSON.stringify(sample, (_, value) => (seen++ === hole ? "§" : value)), old: JSON.stringify(old) };
  });
}
