// The moves that every part of a decision shares. Each changes the decision's own copy of the ledger.
import { charge, costOf, minutesOf } from "./budget.ts";
import type { Context } from "./facts.ts";
import { noteJobEnd } from "./history.ts";
import type { Act, Assigned, Ending, Job, Ledger, Quest, QuestLedger } from "./ledger.ts";
import { personIn, unread } from "./mail.ts";
import type { Message } from "./records.ts";
import type { Revision } from "./schema.ts";
import type { Stop } from "./stop.ts";
import { isUnfinished, type Task } from "./task.ts";

/** Unique even if an older ledger is restored. */
export function newId(ledger: Ledger, { now }: Context): string {
  return `${now.toString(36)}${++ledger.serial}`;
}

export function intend(ledger: Ledger, act: Act, context: Context): void {
  ledger.intents.push({ id: newId(ledger, context), at: context.now, act });
}

export function intends(ledger: Ledger, kind: Act["kind"]): boolean {
  return ledger.intents.some(({ act }) => act.kind === kind);
}

export function withdraw(ledger: Ledger, ...kinds: Act["kind"][]): void {
  ledger.intents = ledger.intents.filter(({ act }) => !kinds.includes(act.kind));
}

export function pointRef(ledger: Ledger, keep: Omit<Extract<Act, { kind: "keep" }>, "kind">, context: Context): void {
  ledger.intents = ledger.intents.filter(({ act }) => act.kind !== "keep" || act.ref !== keep.ref);
  intend(ledger, { kind: "keep", ...keep }, context);
}

export function liveJobs(ledger: Ledger): Job[] {
  return ledger.jobs.filter(({ state }) => state !== "ended");
}

export function underWay(ledger: Ledger): Assigned[] {
  return ledger.jobs.flatMap(({ assignment }) => assignment ?? []);
}

export function endJob(ledger: Ledger, job: Job, context: Context): void {
  const work = job.assignment;
  const used = work?.agent ? costOf(context.usage.get(work.id)) : {};
  if (job.state === "running") {
    charge(ledger, { ...used, runner_minutes: minutesOf(job, context) }, context);
    noteJobEnd(ledger, job, used, context);
  }
  if (work) unread(ledger, work, true);
  Object.assign(job, { state: "ended", assignment: null, lastCall: null, asking: null });
  ledger.intents = ledger.intents.filter(({ act }) => act.kind !== "dispatch" || act.attempt !== job.attempt);
}

export function cancelJobs(ledger: Ledger, jobs: Job[], context: Context): void {
  for (const job of jobs) {
    job.parting = job.assignment?.kind === "implement" ? job.assignment : null;
    endJob(ledger, job, context);
    intend(ledger, { kind: "cancel", attempt: job.attempt }, context);
  }
}

export function interrupt(ledger: Ledger, task: Task, context: Context): void {
  const working = ledger.jobs.filter(({ assignment }) => assignment?.task === task.id);
  cancelJobs(ledger, working, context);
}

/** Its work stays on its ref. */
export function drop(ledger: Ledger, task: Task, context: Context): void {
  interrupt(ledger, task, context);
  recall(ledger, task, context);
  Object.assign(task, { state: "dropped", stop: null });
}

/** Takes an unfinished task back from the repository that it was handed to. */
function recall(ledger: Ledger, task: Task, context: Context): void {
  if (!task.repository || !task.companion || !isUnfinished(task)) return;
  intend(ledger, { kind: "recall", repository: task.repository, issue: task.companion.issue }, context);
  task.companion = null;
}

/** Waits for a person. An edit to the status comment notifies nobody, so a quest also gets a new comment. */
export function halt(ledger: Ledger, stop: Stop, context: Context): void {
  // Parallel jobs meet the same trouble, and one call is enough.
  if (JSON.stringify(ledger.stop) === JSON.stringify(stop) || (stop.reason === "failed" && ledger.stop)) return;
  ledger.stop = stop;
  withdraw(ledger, "notice");
  if (ledger.quest ?? ledger.bypassedBy) callPeople(ledger, { kind: "notice" }, context);
}

/** One new comment now, and one reminder if it is not answered. */
export function callPeople(ledger: Ledger, act: Act, context: Context): void {
  if (ledger.quest) ledger.quest.calledAt = context.now;
  intend(ledger, act, context);
}

/** A person who wrote to an agent that could not run is told so. The message stays in its inbox. */
export function bounce(ledger: Ledger, { from, on }: Message, why: string, context: Context): void {
  const to = personIn(from);
  if (to) intend(ledger, { kind: "say", on: on ?? ledger.number, to, agent: null, text: why }, context);
}

export function carryOn(ledger: Ledger): void {
  ledger.stop = null;
  ledger.setback = null;
  withdraw(ledger, "notice");
}

/** Carries on if the quest is stopped for one of these reasons. */
export function lift(ledger: Ledger, ...reasons: Stop["reason"][]): void {
  if (ledger.stop && reasons.includes(ledger.stop.reason)) carryOn(ledger);
}

export function end(ledger: Ledger, ending: Ending, context: Context): void {
  ledger.ended = ending;
  carryOn(ledger);
  cancelJobs(ledger, liveJobs(ledger), context);
  withdraw(ledger, "open", "deliver", "skill", "ask", "request", "merge");
  if (ending === "cancelled") ledger.errands = [];
  const { quest, pull } = ledger;
  if (!quest) return;
  quest.pausedBy = null;
  for (const task of quest.tasks) recall(ledger, task, context);
  if (ending === "unchanged") intend(ledger, { kind: "notice" }, context);
  if (ending === "merged" || ending === "fixed") {
    withdraw(ledger, "keep");
    for (const job of ledger.jobs) job.parting = null;
    const runs = Array.from({ length: quest.run }, (_, index) => index + 1);
    intend(ledger, { kind: "clean", runs, branchAt: quest.fixes ? null : (pull?.head ?? null) }, context);
  } else if (quest.opened) {
    const keepsWork = quest.tasks.some((task) => task.work ?? task.conflict ?? task.held.length > 0);
    const branchAt = pull || quest.delivered !== quest.start.commit ? null : quest.delivered;
    // A job that is being stopped may yet save its first checkpoint.
    intend(ledger, { kind: "clean", runs: keepsWork ? [] : [quest.run], branchAt, sparesWork: true }, context);
  }
  quest.opened = false;
}

/** The protected paths that the head changes, and with `also` those of a task that is not on it. */
export function protectedPaths({ tasks }: Quest, also?: Task): string[] {
  const included = tasks.filter((task) => task.state === "done" || task === also);
  return [...new Set(included.flatMap((task) => task.protected))];
}

export function freeTaskId({ tasks }: Quest, prefix: string): string {
  let serial = 1;
  while (tasks.some(({ id }) => id === `${prefix}-${serial}`)) serial++;
  return `${prefix}-${serial}`;
}

/** The most of the quest's work that one commit holds, reviewed or not: the head, or a task's work on top of it. */
export function latestWork({ quest }: QuestLedger): { work: Revision; task?: Task } | null {
  const task = quest.tasks.find(
    (each) =>
      isUnfinished(each) && each.work && !each.conflict && !each.merges && each.from?.commit === quest.head.commit,
  );
  const work = task?.work ?? quest.head;
  return work.tree === quest.start.tree ? null : { work, task };
}
