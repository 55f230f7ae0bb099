import { expect, test } from "vitest";
import { sum } from "../../core/budget.ts";
import { noteAttempt, talliesOf } from "../../core/history.ts";
import { emptyLedger, Ledger } from "../../core/ledger.ts";

test("a ledger's history stays bounded, and loses nothing from its totals", () => {
  const ledger = emptyLedger(1, { title: "", body: "", by: "ann" });
  for (let id = 1; id <= 1000; id++) {
    const now = id * 3_600_000;
    const job = { attempt: `1-${id}`, run: id, claimedAt: now - 60_000 };
    const work = { id, kind: "implement", agent: `agent-${id % 7}`, task: "a" };
    noteAttempt(ledger, job, work, { result: "done", model: "big", used: { tokens: 10, agent_runs: 1 } }, { now });
  }
  expect([Ledger.parse(ledger).attempts!.length, ledger.tallies!.length]).toEqual([100, 50]);
  const total = sum(...talliesOf(ledger).map(({ spent }) => spent));
  expect(total).toMatchObject({ tokens: 10_000, agent_runs: 1000, runner_minutes: 1000 });
});
