import { beforeAll, expect, test } from "vitest";
import { type Simulation, simulation } from "./launch.ts";
import { HAPPENINGS } from "./rig/tally.ts";

let built: Simulation;
beforeAll(async () => {
  built = await simulation();
  return () => built[Symbol.asyncDispose]();
});

test(
  "200 seeds meet every kind of fault and keep every promise, and a seed replays",
  { timeout: 900_000 },
  async () => {
    const halves = [1, 101].map((first) => built.all(Array.from({ length: 100 }, (_, index) => first + index)));
    const results = (await Promise.all(halves)).flat();
    expect(results.flatMap(({ name, violation }) => (violation ? `Seed ${name}: ${violation}` : []))).toEqual([]);
    expect(HAPPENINGS.filter((what) => !results.some(({ tally }) => tally[what]))).toEqual([]);
    expect(await built.all([200, 100])).toEqual([results[199], results[99]]);
  },
);
