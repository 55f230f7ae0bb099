import { deepStrictEqual } from "node:assert";
import { expect, test } from "vitest";
import { decide } from "../../core/decide.ts";
import { isGreen, standingOf } from "../../core/gate.ts";
import { Ledger } from "../../core/ledger.ts";
import { histories } from "./histories.ts";
import type { Model, Result } from "./model.ts";

const PEOPLE = ["label", "label", "unlabel", "close", "reopen", "push", "push", "move merge base", "close pull"];
const COMMANDS = ["/cancel", "/retry", "/retry", "/publish", "/publish", "/pause", "/resume", "/resume", "/revise"];
const play = { tasks: 3, events: [...PEOPLE, ...COMMANDS, "lose job", "forge", "close task"] };

test("no approval, no merge: the gate is green only on a head and merge base that all approved, or an admin overrode", async () => {
  let greens = 0;
  const check = ({ facts: { pull }, ledger, context, approved, overridden, rules }: Model) => {
    if (!pull || !isGreen(standingOf(pull, ledger, context))) return;
    const range = `${pull.head}:${pull.mergeBase}`;
    const isApproved =
      rules.blockers.length === 0 &&
      rules.config.gate.require.every((name) => approved.has(`${range}:${name as string}`));
    greens++;
    expect(isApproved || overridden.has(range)).toBe(true);
  };
  const events = [...play.events, "push", "edit config", "edit config", "break config", "/override"];
  expect(await histories({ ...play, events, seed: 1, runs: 250, check })).toBeGreaterThan(50);
  expect(greens).toBeGreaterThan(1000);
});

test("unreviewed agent code reaches no branch, and security's job does nothing else", async () => {
  const check = ({ branch, vouched, given }: Model) => {
    expect(branch === null || vouched.has(branch)).toBe(true);
    expect([...given.values()].some((kinds) => kinds.has("security") && kinds.size > 1)).toBe(false);
  };
  await histories({ ...play, seed: 2, check });
});

test("events are hints: a second pass, or a repeated message, changes nothing", async () => {
  await histories({
    ...play,
    seed: 3,
    check: (model, report) => {
      const { ledger } = model.pass();
      const again = decide(ledger, model.facts, model.context, report ? [report] : []).ledger;
      deepStrictEqual(again, ledger);
    },
    atEnd: ({ ledger }) => expect(Ledger.parse(JSON.parse(JSON.stringify(ledger)))).toEqual(ledger),
  });
});

test.each<Result>(["good", "bad", "crash", "empty"])(
  "bounded and never silent: left to %s agents, a quest ends, stops or is approved",
  async (result) => {
    const atEnd = (model: Model) => {
      const before = model.agentRuns;
      for (model.act(); model.work(result) && model.agentRuns - before < 100;) model.act();
      const { ledger, facts, context } = model;
      expect(model.agentRuns - before).toBeLessThan(60);
      const isApproved = facts.pull && standingOf(facts.pull, ledger, context).state === "approved";
      expect(ledger!.ended ?? ledger!.stop ?? ledger!.quest!.pausedBy ?? isApproved).toBeTruthy();
    };
    await histories({ ...play, seed: 5, runs: 60, atEnd });
  },
);
