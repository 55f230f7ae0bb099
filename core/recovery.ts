// What follows each way that work can end without a result.
import { charge } from "./budget.ts";
import { failErrand } from "./errands.ts";
import type { Context, Facts } from "./facts.ts";
import { type Assigned, isQuest, type Ledger, taskOf } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { unread } from "./mail.ts";
import { type Chosen, type Failure, isTargetFailure } from "./messages.ts";
import { giveUpReplanning } from "./planning.ts";
import type { Setback } from "./records.ts";
import { agentNamed } from "./staff.ts";
import type { Stop, TaskStop } from "./stop.ts";
import { blockingLimit, noteLimit, noteUsable } from "./target-limits.ts";
import { bounce, endJob, halt, liveJobs } from "./transitions.ts";

export interface Failing {
  failure: Failure;
  detail: string;
  resetAt?: number;
  chosen?: Chosen;
}

/** Any other task would fail the same way, so the whole quest waits for a person. */
const LASTING: Failure[] = ["setup", "sandbox"];
/** These are as lasting, but may be one agent's alone. */
const AGENTS_OWN: Failure[] = ["no_target", "no_secret"];

export function recover(ledger: Ledger, work: Assigned, failing: Failing, context: Context): void {
  const { failure, detail } = failing;
  const stop = { reason: "failed", kind: work.kind, failure, detail } as const;
  const record = taskOf(ledger, work.task) ?? ledger;
  const isTargets = failure === "limited" || isTargetFailure(failure);
  // None of these is the work's fault, so none counts as a restart. The budget bounds them.
  const isInterruption = isTargets || failure === "handover" || failure === "budget";
  const shown = ledger.quest?.messages.filter(({ readBy }) => readBy === work.id) ?? [];
  unread(ledger, work, isInterruption);
  if (work.kind === "inbox" && !isInterruption) {
    for (const message of shown.filter(({ readBy }) => readBy === null)) bounce(ledger, message, detail, context);
  }
  if (failure === "limited") charge(ledger, { agent_runs: -1 }, context);
  if (isInterruption && isQuests(work)) record.setback = { restarts: 0, ...record.setback, failure, detail, alike: 0 };
  if (isTargets) return changeTarget(ledger, work, failing, context);
  if (isInterruption)
    return work.kind === "errand" && failure === "budget" ? giveUp(ledger, work, stop, context) : undefined;

  if (LASTING.includes(failure) && isQuests(work)) return halt(ledger, stop, context);
  if (!isQuests(work))
    return work.kind === "errand" ? failErrand(ledger, work.errand, detail, false, context) : undefined;
  const { restarts, alike } = (record.setback = after(record.setback, failure, detail));
  // A fresh conversation that fills its context too has still got further.
  const most = failure === "no_result" ? 2 : failure === "context" ? Infinity : LIMITS.failures;
  if (alike >= most || restarts > context.rules.config.max_restarts || AGENTS_OWN.includes(failure)) {
    giveUp(ledger, work, stop, context);
  }
}

/** The quest does not depend on an errand, or on what an agent makes of its inbox. */
function isQuests({ kind }: Assigned): boolean {
  return kind !== "errand" && kind !== "inbox";
}

/** Failures are the same if they begin and end alike, apart from times, ids and ports. */
function after(before: Setback | null, failure: Setback["failure"], detail: string): Setback {
  const shape = (text: string): string =>
    text
      .trim()
      .split("\n")
      .filter((_, index, lines) => index < 2 || index === lines.length - 1)
      .join()
      .replace(/[\da-f-]+/gi, (word) => (/\d/.test(word) ? "0" : word));
  const isAlike = before?.failure === failure && (failure === "no_result" || shape(before.detail) === shape(detail));
  return { failure, detail, restarts: (before?.restarts ?? 0) + 1, alike: isAlike ? before.alike + 1 : 1 };
}

function giveUp(ledger: Ledger, work: Assigned, stop: Extract<Stop, TaskStop>, context: Context): void {
  const task = taskOf(ledger, work.task);
  if (work.kind === "errand") failErrand(ledger, work.errand, "detail" in stop ? stop.detail : "", true, context);
  else if (task) task.stop = stop;
  else if (work.kind === "plan" && isQuest(ledger) && giveUpReplanning(ledger)) ledger.setback = null;
  else halt(ledger, stop, context);
}

function changeTarget(
  ledger: Ledger,
  work: Assigned,
  { failure, detail, resetAt, chosen }: Failing,
  context: Context,
): void {
  const agent = agentNamed(ledger, context.rules, work.agent);
  const key = chosen?.key ?? "";
  if (!agent) return;
  noteUsable(ledger, agent, chosen?.usable.length ? chosen.usable : [key]);
  if (isTargetFailure(failure)) {
    noteLimit(ledger, { key, failure, resetAt: failure === "rate_limit" ? (resetAt ?? null) : null }, context);
  }
  const limit = blockingLimit(ledger, agent, context);
  // A worker that finds nothing to run where the hub sees no limit must not be asked again for ever, free of charge.
  if (!limit) return failure === "limited" ? charge(ledger, { agent_runs: 1 }, context) : undefined;

  const stop = { reason: "failed", kind: work.kind, failure: limit.failure, detail } as const;
  const last = context.rules.config.fallback.at(-1);
  if (limit.failure === "rate_limit" && last !== "ask" && last !== "fail") return;
  if (work.kind === "errand" || (limit.failure === "rate_limit" && last === "fail"))
    giveUp(ledger, work, stop, context);
  else halt(ledger, stop, context);
}

/** A run that ended without its worker's word. The next job continues from the last checkpoint. */
export function loseJobs(ledger: Ledger, { lostJobs }: Facts, context: Context): void {
  for (const job of liveJobs(ledger)) {
    const lost = lostJobs.find(({ attempt }) => attempt === job.attempt);
    if (!lost) continue;
    const task = taskOf(ledger, job.assignment?.task);
    const errand = job.assignment ? job.assignment.errand : ledger.errands[0]?.id;
    const isTogether = !task && job.at < ledger.lostAt;
    endJob(ledger, job, context);
    if (isTogether) continue;
    if (!task) ledger.lostAt = context.now;
    failErrand(ledger, errand, "Its job ended early.", false, context);
    const record = task ?? ledger;
    const { alike, restarts } = (record.setback = after(record.setback, "lost", ""));
    if (alike < LIMITS.failures && restarts <= Math.max(context.rules.config.max_restarts, 1)) continue;
    const stop = { reason: "jobs", lane: job.lane, run: lost.run } as const;
    if (task) task.stop = stop;
    else if (!ledger.stop && !ledger.ended) halt(ledger, stop, context);
  }
}
