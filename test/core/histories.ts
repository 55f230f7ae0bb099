// Random graphs, and random things that then happen to their quests.
import * as fc from "fast-check";
import { Model, type Node, type Result } from "./model.ts";

const results = fc.oneof(
  { arbitrary: fc.constant<Result>("good"), weight: 4 },
  fc.constantFrom<Result>("bad", "bad", "crash", "empty"),
);

/** Each task depends only on later ones, so the plan's order is not the order to run them in. */
export function graphs(most: number): fc.Arbitrary<Node[]> {
  const node = fc.record({
    depends_on: fc.array(fc.nat(most - 1), { maxLength: 3 }),
    paths: fc.subarray(["a", "a/x.ts", "b/**", "c.md"], { maxLength: 1 }),
    agent: fc.constantFrom("dev", "dev", "qa"),
  });
  return fc
    .array(node, { minLength: 1, maxLength: most })
    .map((graph) =>
      graph.map((each, id) => ({ ...each, depends_on: each.depends_on.filter((on) => on > id && on < graph.length) })),
    );
}

interface Play {
  seed: number;
  tasks: number;
  events: string[];
  runs?: number;
  /** After every step. */
  check?: (model: Model, report: ReturnType<Model["work"]>) => void;
  atEnd?: (model: Model) => void;
}

/** Resolves to how many of the histories reached a pull request. */
export async function histories({ seed, tasks, events, runs = 120, check, atEnd }: Play) {
  const which = fc.nat(11);
  const steps = fc.array(
    fc.oneof(
      { arbitrary: fc.record({ work: results, which }), weight: 10 },
      { arbitrary: fc.record({ act: fc.constant(true) }), weight: 3 },
      { arbitrary: fc.record({ event: fc.constantFrom(...events), which }), weight: 2 },
    ),
    { minLength: 40, maxLength: 100 },
  );
  let pulls = 0;
  await fc.assert(
    fc.property(graphs(tasks), fc.integer({ min: 1, max: 4 }), steps, (graph, max_parallel, history) => {
      const model = new Model(graph, { max_parallel });
      model.happen("label");
      model.act();
      for (const step of history) {
        if ("event" in step) model.happen(step.event, step.which);
        if ("act" in step) model.act();
        const report = "work" in step ? model.work(step.work, step.which) : undefined;
        check?.(model, report);
      }
      atEnd?.(model);
      if (model.pull) pulls++;
    }),
    { seed, numRuns: runs },
  );
  return pulls;
}
