// What a worker's claims, checkpoints and results do to the ledger.
import type { Rules } from "./rules.ts";
import { agentNamed } from "./staff.ts";
import { rule } from "./tool-calls.ts";
import type { Context, Facts } from "./facts.ts";
import { isQuest, type Job, type Ledger, type QuestLedger, type Revision, type Task, type Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { type Finish, Refusal, type ToolCall } from "./messages.ts";
import { heldRef, taskRef, WORKFLOW_PATH } from "./names.ts";
import { conclude } from "./outcomes.ts";
import { endJob, halt, intend, liveJobs } from "./transitions.ts";

/** Who is speaking: the attempt, and the digest of the run and nonce that claimed it. */
export interface Caller {
  attempt: string;
  holder: string;
}

/** A checkpoint, after the hub has checked and committed it. */
export interface Kept extends Pick<Task, "refused" | "held" | "protected"> {
  assignment: number;
  work: Revision | null;
  /** The commit that has the `held` files. */
  heldCommit: string | null;
}

export type Report = Caller &
  (
    | { kind: "claim"; run: number; workflow: string | null }
    | { kind: "checkpoint"; kept: Kept }
    | { kind: "tool"; call: ToolCall }
    | { kind: "finish"; finish: Finish }
  );

export function jobOf(ledger: Ledger | null, { attempt, holder }: Caller): Job {
  const job = ledger?.jobs.find((candidate) => candidate.attempt === attempt);
  if (job?.holder !== holder) throw new Refusal("stale", "This job does not hold the attempt.");
  return job;
}

export function workOf(ledger: Ledger | null, caller: Caller, assignment: number): Work {
  const job = jobOf(ledger, caller);
  if (job.assignment?.id !== assignment) throw new Refusal("stale", "This assignment is over.");
  return job.assignment;
}

export interface Writable {
  ledger: QuestLedger;
  task: Task;
  from: Revision;
}

/** The task that a checkpoint is for. Only an implementation may change files, and only an agent that edits. */
export function writableTask(ledger: Ledger | null, work: Work, rules: Rules): Writable {
  const task = work.kind === "implement" ? ledger?.quest?.tasks.find(({ id }) => id === work.task) : undefined;
  if (!isQuest(ledger) || !task?.from) throw new Refusal("invalid", `A ${work.kind} assignment may not change files.`);
  if (task.reportOnly || agentNamed(ledger, rules, work.agent)?.editsFiles === false) {
    throw new Refusal(
      "invalid",
      `${work.agent} may not change files${task.reportOnly ? " in a report-only task" : ""}.`,
    );
  }
  return { ledger, task, from: task.from };
}

/** Throws a `Refusal` before it changes anything. */
export function receive(ledger: Ledger | null, report: Report, facts: Facts, context: Context): void {
  // Any writer can change the workflow on another branch.
  if (report.kind === "claim" && report.workflow !== facts.trunk.branch) {
    throw new Refusal("denied", `Only a dispatched run of ${WORKFLOW_PATH} on the default branch can claim work.`);
  }
  if (!ledger) throw new Refusal("stale", "No quest has this attempt.");
  if (report.kind === "claim") return claim(ledger, report);
  if (report.kind === "checkpoint") return keep(ledger, report, report.kept, context);

  const job = jobOf(ledger, report);
  if (report.kind === "tool")
    return call(ledger, job, workOf(ledger, report, report.call.assignment), report.call, context);
  const { assignment } = report.finish;
  if (job.finished === assignment) return;
  const work = workOf(ledger, report, assignment);
  job.assignment = null;
  job.finished = assignment;
  conclude(ledger, work, report.finish, context);
}

function claim(ledger: Ledger, { attempt, holder, run }: Caller & { run: number }): void {
  const job = ledger.jobs.find((candidate) => candidate.attempt === attempt);
  if (!job) throw new Refusal("stale", "No quest has this attempt.");
  if (job.holder === holder) return;
  if (job.holder) throw new Refusal("stale", "Another job has claimed this attempt.");
  if (job.state === "ended") throw new Refusal("stale", "This attempt is over.");
  Object.assign(job, { state: "running", holder, run });
  ledger.intents = ledger.intents.filter(({ act }) => act.kind !== "dispatch" || act.attempt !== attempt);
}

function call(ledger: Ledger, job: Job, work: Work, { id, name, arguments: input }: ToolCall, context: Context): void {
  if (job.lastCall?.id === id) return;
  const ruling = rule(ledger, work, name, input, context.rules);
  if ("problems" in ruling) throw new Refusal("invalid", ruling.problems.join("\n"));
  job.lastCall = { id, result: ruling.apply() };
}

function keep(stored: Ledger, caller: Caller, kept: Kept, context: Context): void {
  const { ledger, task } = writableTask(stored, workOf(stored, caller, kept.assignment), context.rules);
  const { authors } = ledger.quest;
  if (kept.work && !authors.includes(task.agent)) authors.push(task.agent);
  const point = (ref: string, commit: string, exists: boolean): void => {
    ledger.intents = ledger.intents.filter(({ act }) => act.kind !== "keep" || act.ref !== ref);
    intend(ledger, { kind: "keep", ref, commit, exists }, context);
  };
  if (kept.work && kept.work.commit !== task.work?.commit) {
    point(taskRef(ledger, task), kept.work.commit, Boolean(task.work));
  }
  if (kept.heldCommit) point(heldRef(ledger, task), kept.heldCommit, task.held.length > 0);
  Object.assign(task, { work: kept.work, refused: kept.refused, held: kept.held, protected: kept.protected });
}

/** A run that ended without its worker's word. The next job continues from the last checkpoint. */
export function loseJobs(ledger: Ledger, { lostJobs }: Facts, context: Context): void {
  for (const job of liveJobs(ledger)) {
    const lost = lostJobs.find(({ attempt }) => attempt === job.attempt);
    if (!lost) continue;
    endJob(ledger, job);
    if (++ledger.failures < LIMITS.failures || ledger.stop) continue;
    halt(ledger, { reason: "jobs", lane: job.lane, run: lost.run }, context);
  }
}
