import * as fc from "fast-check";
import { expect, test } from "vitest";
import { graphProblems, Plan } from "../../core/plan.ts";

const task = (id: unknown, more = {}) => ({ id, title: "Do it", description: "Do it well", ...more });
const problems = (...tasks: object[]) => graphProblems(Plan.parse({ tasks }).tasks);

test("a plan's faults are all named at once", () => {
  expect(
    problems(task("a", { depends_on: ["b"] }), task("b", { depends_on: ["a", "z"] }), task("c"), task("c")),
  ).toEqual([
    expect.stringContaining('Two tasks have the id "c"'),
    expect.stringContaining('depends on "z"'),
    expect.stringContaining("a -> b -> a"),
  ]);
});

test("a plan as models write it is taken", () => {
  const plan = Plan.parse({
    tasks: [task(1, { role: "Dev", agent: null, acceptance: "It works" }), task(2, { depends_on: 1 })],
  });
  expect(graphProblems(plan.tasks)).toEqual([]);
  expect(plan.tasks).toMatchObject([{ id: "1", acceptance: ["It works"] }, { depends_on: ["1"] }]);
});

test("a cycle is reported exactly when the tasks have no order", async () => {
  const graphs = fc.array(fc.array(fc.nat(7), { maxLength: 2 }), { minLength: 8, maxLength: 8 });
  await fc.assert(
    fc.property(graphs, fc.boolean(), (graph, backwardsOnly) => {
      const edges = graph.map((list, id) => list.filter((other) => !backwardsOnly || other < id));
      const done = new Set<number>();
      for (const _ of edges) edges.forEach((list, id) => list.every((other) => done.has(other)) && done.add(id));
      expect(problems(...edges.map((depends_on, id) => task(id, { depends_on }))).length > 0).toBe(done.size < 8);
    }),
    { seed: 2, numRuns: 300 },
  );
});
