import { expect, test } from "vitest";
import { type Mutation, MUTATIONS, simulation } from "./launch.ts";

const SEEDS = Array.from({ length: 200 }, (_, index) => index + 1);

test.each(Object.keys(MUTATIONS) as Mutation[])(
  "without the %s a promise breaks, and its seed replays",
  async (name) => {
    await using mutant = await simulation(name);
    const caught = (await mutant.all(SEEDS, "first")).slice(-1);
    expect(caught[0]?.violation).toMatch(MUTATIONS[name].breaks);
    expect(await mutant.all(caught.map((result) => result.name))).toEqual(caught);
  },
);
