// Every parser of ours that reads what others wrote, and what must hold of it.
import * as fc from "fast-check";
import { TYPED } from "./people.ts";
import { SENT } from "./programs.ts";
import type { Shape } from "./shapes.ts";

export interface Parser {
  /** The size of the largest input that reaches it. */
  most: number;
  inputs: fc.Arbitrary<Shape>;
  /** Throws if the parser does, or if its answer is wrong. */
  read: (text: string) => unknown;
}

export const PARSERS: Record<string, Parser> = { ...TYPED, ...SENT };

/** A failure is shrunk to a small input. */
export async function checkAnswers({ inputs, read }: Parser, seed: number, numRuns: number): Promise<void> {
  const small = fc.tuple(inputs, fc.constantFrom(1, 4, 16, 300)).map(([shape, size]) => shape(size));
  await fc.assert(
    fc.asyncProperty(small, async (text) => {
      await read(text);
    }),
    { seed, numRuns },
  );
}
