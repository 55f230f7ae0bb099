// What a worker's claims, checkpoints and results do to the ledger.
import { type Kept, takeCheckpoint, writableTask } from "./checkpoints.ts";
import { failErrand } from "./errands.ts";
import type { Context, Facts } from "./facts.ts";
import { type Assigned, type Job, type Ledger } from "./ledger.ts";
import { takeInbox } from "./mail.ts";
import { type Finish, Refusal, type ToolCall } from "./messages.ts";
import { WORKFLOW_PATH } from "./names.ts";
import { conclude } from "./outcomes.ts";
import { settleAsk } from "./talk.ts";
import { closingTool, rule } from "./tool-calls.ts";
import { endJob, halt } from "./transitions.ts";

/** Who is speaking: the attempt, and the digest of the run and nonce that claimed it. */
export interface Caller {
  attempt: string;
  holder: string;
}

export type Report = Caller &
  (
    | { kind: "claim"; run: number; workflow: string | null; mismatch?: string }
    | { kind: "checkpoint"; kept: Kept }
    | { kind: "tool"; call: ToolCall }
    | { kind: "finish"; finish: Finish & { kept?: Kept } }
  );

export function jobOf(ledger: Ledger | null, { attempt, holder }: Caller): Job {
  const job = ledger?.jobs.find((candidate) => candidate.attempt === attempt);
  if (job?.holder !== holder) throw new Refusal("stale", "This job does not hold the attempt.");
  return job;
}

/** With `orParting`, also the assignment that the job was stopped in. */
export function workOf(ledger: Ledger | null, caller: Caller, assignment: number, orParting = false): Assigned {
  const job = jobOf(ledger, caller);
  const work = job.assignment ?? (orParting ? job.parting : null);
  if (work?.id !== assignment) throw new Refusal("stale", "This assignment is over.");
  return work;
}

/** Throws a `Refusal` before it changes anything. */
export function receive(ledger: Ledger | null, report: Report, facts: Pick<Facts, "trunk">, context: Context): void {
  // Any writer can change the workflow on another branch.
  if (report.kind === "claim" && report.workflow !== facts.trunk.branch) {
    throw new Refusal("denied", `Only a dispatched run of ${WORKFLOW_PATH} on the default branch can claim work.`);
  }
  if (!ledger) throw new Refusal("stale", "No quest has this attempt.");
  if (report.kind === "claim") return claim(ledger, report, context);
  if (report.kind === "checkpoint") return keep(ledger, report, report.kept, context);

  const job = jobOf(ledger, report);
  if (report.kind === "tool") {
    return call(ledger, job, workOf(ledger, report, report.call.assignment), report.call, context);
  }
  const { assignment } = report.finish;
  if (job.finished === assignment) return;
  const work = workOf(ledger, report, assignment);
  Object.assign(job, { assignment: null, finished: assignment, lastCall: null, asking: null });
  conclude(ledger, job, work, report.finish, context);
  const { outcome } = report.finish;
  if ("failure" in outcome && outcome.failure === "handover") endJob(ledger, job, context);
}

function claim(ledger: Ledger, report: Extract<Report, { kind: "claim" }>, context: Context): void {
  const { attempt, holder, run, mismatch } = report;
  const job = ledger.jobs.find((candidate) => candidate.attempt === attempt);
  if (!job) throw new Refusal("stale", "No quest has this attempt.");
  if (job.holder === holder) return;
  if (job.holder) throw new Refusal("stale", "Another job has claimed this attempt.");
  // A journal's claim comes late, and may bring the work of a job that has been stopped.
  if (job.state === "ended" && job.journal && job.parting) return void Object.assign(job, { holder, run });
  if (job.state === "ended") throw new Refusal("stale", "This attempt is over.");
  Object.assign(job, { state: "running", holder, run, claimedAt: context.now });
  ledger.intents = ledger.intents.filter(({ act }) => act.kind !== "dispatch" || act.attempt !== attempt);
  if (!mismatch) return;
  // Every other job would be turned away too, and only its log would say why.
  endJob(ledger, job, context);
  for (const { id } of ledger.errands) failErrand(ledger, id, mismatch, true, context);
  if (!ledger.ended) halt(ledger, { reason: "versions", detail: mismatch }, context);
}

/** The result is stored, so that a repeat of the call gets it again and does nothing. */
function call(ledger: Ledger, job: Job, work: Assigned, toolCall: ToolCall, context: Context): void {
  const { id, name, arguments: input } = toolCall;
  if (job.asking?.call === id) return settleAsk(ledger, job, context);
  if (job.lastCall?.id === id) return;
  const ruling = rule(ledger, work, name, input, context);
  if ("problems" in ruling) throw new Refusal("invalid", ruling.problems.join("\n"));
  if (name === closingTool(work)) throw new Refusal("invalid", "That takes effect with `finish`.");
  const { waits, ...result } = ruling.apply();
  if (waits) {
    job.asking = { call: id, ...waits, result: null };
    return;
  }
  const inbox = result.ends ? [] : takeInbox(ledger, work, context.now);
  job.lastCall = { id, result: inbox.length > 0 ? { ...result, inbox } : result };
}

function keep(stored: Ledger, caller: Caller, kept: Kept, context: Context): void {
  const work = workOf(stored, caller, kept.assignment, true);
  const { ledger, task } = writableTask(stored, work, context.rules);
  const job = jobOf(ledger, caller);
  if (kept.serial) {
    if (kept.serial < (job.saved ?? 0)) return;
    job.saved = kept.serial;
  }
  const { authors } = ledger.quest;
  if (kept.work && work.agent && !authors.includes(work.agent)) authors.push(work.agent);
  takeCheckpoint(ledger, task, kept, context);
}
