import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../core/decide.ts";
import { isGreen, standingOf } from "../../core/gate.ts";
import { Ledger } from "../../core/ledger.ts";
import { isUnfinished, liveJobs } from "../../core/transitions.ts";
import { Model, type Result } from "./model.ts";

const EVENTS = [
  "label",
  "unlabel",
  "close",
  "reopen",
  "lose job",
  "forge",
  "push",
  "move merge base",
  "close pull",
  "/cancel",
  "/retry",
  "/publish",
];
const results = fc.oneof(
  { arbitrary: fc.constant<Result>("good"), weight: 3 },
  fc.constantFrom<Result>("bad", "crash", "empty"),
);
const steps = fc.array(
  fc.oneof(
    { arbitrary: fc.record({ work: results }), weight: 8 },
    { arbitrary: fc.record({ act: fc.constant(true) }), weight: 3 },
    { arbitrary: fc.record({ event: fc.constantFrom(...EVENTS, "push", "/retry", "/publish", "label") }), weight: 2 },
  ),
  { minLength: 30, maxLength: 90 },
);
/** Each task depends only on later ones, so the plan's order is not the order to run them in. */
const graphs = fc
  .array(fc.array(fc.nat(2), { maxLength: 2 }), { minLength: 1, maxLength: 3 })
  .map((graph) => graph.map((list, id) => list.filter((other) => other > id && other < graph.length)));

/** Plays random histories, and calls `check` after every step. Returns how many reached a pull request. */
async function histories(
  seed: number,
  check: (model: Model, report: ReturnType<Model["work"]>) => void,
  atEnd?: (model: Model) => void,
) {
  let pulls = 0;
  await fc.assert(
    fc.property(graphs, steps, (graph, history) => {
      const model = new Model(graph);
      model.happen("label");
      model.act();
      for (const step of history) {
        if ("event" in step) model.happen(step.event);
        if ("act" in step) model.act();
        check(model, "work" in step ? model.work(step.work) : undefined);
      }
      if (model.pull) pulls++;
      atEnd?.(model);
    }),
    { seed, numRuns: 150 },
  );
  return pulls;
}

test("no approval, no merge: the gate is green only on a head and merge base that security approved", async () => {
  const pulls = await histories(1, ({ facts: { pull }, ledger, context, approved }) => {
    const isGateGreen = pull !== null && isGreen(standingOf(pull, ledger, context));
    expect(isGateGreen && !approved.has(`${pull.head}:${pull.mergeBase}`)).toBe(false);
  });
  expect(pulls).toBeGreaterThan(40);
});

test("unreviewed agent code reaches no branch, and security's job does nothing else", async () => {
  await histories(2, ({ branch, vouched, given }) => {
    expect(branch === null || vouched.has(branch)).toBe(true);
    expect([...given.values()].filter((kinds) => kinds.has("security") && kinds.size > 1)).toEqual([]);
  });
});

test("events are hints: a second pass, or a repeated message, changes nothing", async () => {
  await histories(3, (model, report) => {
    const { ledger } = model.pass();
    expect(decide(ledger, model.facts, model.context, report).ledger).toEqual(ledger);
  });
});

test("no task starts before its dependencies, one job is live at a time, and every ledger can be read back", async () => {
  await histories(4, ({ ledger }) => {
    const tasks = ledger!.quest!.tasks;
    const early = tasks.filter(
      ({ from, dependsOn }) => from && tasks.some((other) => dependsOn.includes(other.id) && isUnfinished(other)),
    );
    expect(early).toEqual([]);
    expect(liveJobs(ledger!).length).toBeLessThanOrEqual(1);
    expect(Ledger.parse(JSON.parse(JSON.stringify(ledger)))).toEqual(ledger);
  });
});

test.each<Result>(["good", "bad", "crash", "empty"])(
  "bounded and never silent: left to %s agents, a quest ends, stops or is approved",
  async (result) => {
    const atEnd = (model: Model) => {
      const before = model.agentRuns;
      for (model.act(); model.work(result) && model.agentRuns - before < 50;) model.act();
      const { ledger, facts, context } = model;
      expect(model.agentRuns - before).toBeLessThan(30);
      expect(
        ledger!.ended ?? ledger!.stop ?? standingOf(facts.pull!, ledger, context).state === "approved",
      ).toBeTruthy();
    };
    await histories(5, () => {}, atEnd);
  },
);
