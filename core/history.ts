// Each attempt that has ended, with what it used. The board draws its timeline and totals usage from these.
import { dayOf, minutesOf, sum } from "./budget.ts";
import type { Context } from "./facts.ts";
import type { Assigned, Job, Ledger } from "./ledger.ts";
import type { Finish } from "./messages.ts";
import type { Attempt, Spend, Tally } from "./records.ts";
import { Verdict } from "./verdict.ts";

const KEPT_ATTEMPTS = 100;
const KEPT_TALLIES = 50;

/** A job is never idle, so its assignment began when its last one ended. */
export function startOf({ attempts = [] }: Ledger, job: Job): number {
  return attempts.findLast((each) => each.job === job.attempt)?.until ?? job.claimedAt ?? job.at;
}

export function resultOf({ outcome }: Finish): string {
  if ("failure" in outcome) return outcome.failure;
  if ("asked" in outcome) return "asked";
  if ("merge" in outcome) return outcome.merge.conflicts.length > 0 ? "conflict" : "done";
  if (outcome.verification?.failed) return "verify_failed";
  const verdict = Verdict.pick({ verdict: true }).safeParse(outcome.result).data?.verdict;
  return verdict ? (verdict === "approve" ? "approved" : "changes_requested") : "done";
}

export function noteAttempt(
  ledger: Ledger,
  job: Job,
  work: Assigned | null,
  { result, model, used }: Pick<Attempt, "result" | "model"> & { used: Partial<Spend> },
  { now }: Context,
): Attempt {
  const at = Math.min(startOf(ledger, job), now);
  const { id = 0, kind = null, agent = null, task = null } = work ?? {};
  const spent = sum(used, { runner_minutes: (now - at) / 60_000 });
  const attempt = { id, job: job.attempt, run: job.run, kind, agent, task, model, result, at, until: now, spent };
  const attempts = [...(ledger.attempts ?? []), attempt];
  for (const old of attempts.splice(0, Math.max(0, attempts.length - KEPT_ATTEMPTS))) keepTotal(ledger, old);
  ledger.attempts = attempts;
  return attempt;
}

/** GitHub rounds a job up to whole minutes. Its last attempt bears the difference, so that totals match the bill. */
export function noteJobEnd(ledger: Ledger, job: Job, used: Partial<Spend>, context: Context): void {
  const { assignment: work, claimedAt } = job;
  const model = (work && context.usage.get(work.id)?.model) ?? null;
  const last =
    (work ? undefined : ledger.attempts?.findLast((each) => each.job === job.attempt)) ??
    noteAttempt(
      ledger,
      job,
      work,
      { result: work ? "interrupted" : "idle", model, used: { ...used, agent_runs: work?.agent ? 1 : 0 } },
      context,
    );
  const counted = (last.until - (claimedAt ?? last.until)) / 60_000;
  last.spent = sum(last.spent, { runner_minutes: Math.max(0, minutesOf(job, context) - counted) });
}

function tallyOf({ until, agent, model, result, spent }: Attempt): Tally {
  return { day: dayOf(until), agent, model, result, spent };
}

function keepTotal(ledger: Ledger, attempt: Attempt): void {
  const tallies = merged([...(ledger.tallies ?? []), tallyOf(attempt)]);
  // Past this too, the oldest lose their detail and keep their sum.
  const [first, second, ...rest] = tallies;
  ledger.tallies =
    first && second && tallies.length > KEPT_TALLIES
      ? [{ ...anonymous(second.day), spent: sum(first.spent, second.spent) }, ...rest]
      : tallies;
}

function anonymous(day: string): Omit<Tally, "spent"> {
  return { day, agent: null, model: null, result: null };
}

function merged(tallies: Tally[]): Tally[] {
  const alike = new Map<string, Tally>();
  for (const { spent, ...about } of tallies) {
    const key = JSON.stringify([about.day, about.agent, about.model, about.result]);
    alike.set(key, { ...about, spent: sum(spent, alike.get(key)?.spent ?? {}) });
  }
  return [...alike.values()];
}

/** All that a ledger's work has used, over every run of its quest. */
export function talliesOf({ attempts, tallies = [], days }: Ledger): Tally[] {
  return attempts
    ? merged([...tallies, ...attempts.map(tallyOf)])
    : Object.entries(days).map(([day, spent]) => ({ ...anonymous(day), spent }));
}
