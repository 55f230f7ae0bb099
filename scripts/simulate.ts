// Plays seeds of the simulation on every core, or tells the story of one.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { type Mutation, MUTATIONS, simulation } from "../test/simulation/launch.ts";
import { HAPPENINGS } from "../test/simulation/rig/tally.ts";

/** For each process, which keeps over a megabyte of every seed. */
const BATCH = 250;

const { values } = parseArgs({
  options: {
    seed: { type: "string" },
    first: { type: "string", default: "1" },
    seeds: { type: "string", default: "10000" },
    processes: { type: "string", default: String(availableParallelism()) },
    without: { type: "string" },
  },
});
const numberIn = (name: keyof typeof values): number =>
  /^[1-9]\d{0,6}$/.test(values[name] ?? "")
    ? Number(values[name])
    : refuse(`--${name} takes a number from 1 to 9999999.`);
const [first, count, processes] = [numberIn("first"), numberIn("seeds"), numberIn("processes")];
const told = values.seed === undefined ? undefined : numberIn("seed");
if (values.without && !Object.hasOwn(MUTATIONS, values.without)) {
  refuse(`--without takes one of: ${Object.keys(MUTATIONS).join(", ")}.`);
}

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

await using built = await simulation(values.without as Mutation | undefined);
if (told) {
  for await (const { story, violation } of built.run([told], "stories")) {
    console.log(story.join("\n"));
    if (violation) process.exitCode = 1;
  }
} else {
  const seeds = Array.from({ length: count }, (_, index) => first + index);
  const size = Math.min(BATCH, Math.ceil(count / processes));
  const totals = new Map(HAPPENINGS.map((what) => [what, { times: 0, seeds: 0 }]));
  let [played, failed] = [0, 0];
  const work = async (): Promise<void> => {
    while (seeds.length > 0) {
      for await (const { name, violation, tally } of built.run(seeds.splice(0, size))) {
        if (violation) console.log(`Seed ${name}: ${violation}`);
        if (violation) failed++;
        for (const [what, total] of totals) {
          total.times += tally[what] ?? 0;
          total.seeds += what in tally ? 1 : 0;
        }
        if (++played % BATCH === 0) console.log(`${played} seeds played, ${failed} with a violation`);
      }
    }
  };
  await Promise.all(Array.from({ length: processes }, work));
  console.table(Object.fromEntries(totals));
  console.log(`${played - failed} of ${played} seeds kept every promise.`);
  if (failed > 0) console.log("`npm run simulate -- --seed N` tells the story of one.");
  process.exitCode = failed > 0 ? 1 : 0;
}
