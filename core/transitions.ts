// The moves that every part of a decision shares. Each changes the decision's own copy of the ledger.
import type { Context } from "./facts.ts";
import type { Act, Ending, Job, Ledger, Quest, Revision, Stop, Task } from "./ledger.ts";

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

export function liveJobs(ledger: Ledger): Job[] {
  return ledger.jobs.filter(({ state }) => state !== "ended");
}

export function endJob(ledger: Ledger, job: Job): void {
  job.state = "ended";
  job.assignment = null;
  ledger.intents = ledger.intents.filter(({ act }) => act.kind !== "dispatch" || act.attempt !== job.attempt);
}

export function cancelJobs(ledger: Ledger, jobs: Job[], context: Context): void {
  for (const job of jobs) {
    endJob(ledger, job);
    intend(ledger, { kind: "cancel", attempt: job.attempt }, context);
  }
}

/** Waits for a person. An edit to the status comment notifies nobody, so a quest also gets a new comment. */
export function halt(ledger: Ledger, stop: Stop, context: Context): void {
  ledger.stop = stop;
  withdraw(ledger, "notice");
  if (ledger.quest) intend(ledger, { kind: "notice" }, context);
}

export function clearFailures(ledger: Ledger): void {
  ledger.failures = 0;
  ledger.lastFailure = null;
}

export function carryOn(ledger: Ledger): void {
  ledger.stop = null;
  clearFailures(ledger);
  withdraw(ledger, "notice");
}

export function end(ledger: Ledger, ending: Ending, context: Context): void {
  ledger.ended = ending;
  carryOn(ledger);
  cancelJobs(ledger, liveJobs(ledger), context);
  withdraw(ledger, "open", "deliver", "skill");
  const { quest, pull } = ledger;
  if (!quest) return;
  if (ending === "unchanged") intend(ledger, { kind: "notice" }, context);
  if (ending === "merged") {
    withdraw(ledger, "keep");
    const runs = Array.from({ length: quest.run }, (_, index) => index + 1);
    intend(ledger, { kind: "clean", runs, branchAt: pull?.head ?? null }, context);
  } else if (quest.opened) {
    const keepsWork = quest.tasks.some((task) => task.work || task.held.length > 0);
    const branchAt = pull || quest.delivered !== quest.start.commit ? null : quest.delivered;
    intend(ledger, { kind: "clean", runs: keepsWork ? [] : [quest.run], branchAt }, context);
  }
  quest.opened = false;
}

export function isUnfinished({ state }: Task): boolean {
  return state === "todo" || state === "review";
}

export function isWaiting({ state, from, proposal }: Task): boolean {
  return state === "todo" && !from && !proposal;
}

export function protectedPaths({ tasks }: Quest): string[] {
  return [...new Set(tasks.flatMap((task) => task.protected))];
}

export function freeTaskId({ tasks }: Quest, prefix: string): string {
  let serial = 1;
  while (tasks.some(({ id }) => id === `${prefix}-${serial}`)) serial++;
  return `${prefix}-${serial}`;
}

/** The newest work of the quest, reviewed or not; null if there is none. */
export function latestWork(quest: Quest): Revision | null {
  const work = quest.tasks.find((task) => isUnfinished(task) && task.work)?.work ?? quest.head;
  return work.tree === quest.start.tree ? null : work;
}

export function newTask(given: Pick<Task, "id" | "title" | "description" | "agent"> & Partial<Task>): Task {
  return {
    dependsOn: [],
    paths: [],
    acceptance: [],
    reportOnly: false,
    depth: 0,
    proposal: null,
    repairs: null,
    state: "todo",
    round: 1,
    from: null,
    work: null,
    refused: [],
    held: [],
    protected: [],
    feedback: null,
    summary: null,
    verified: [],
    approval: null,
    ...given,
  };
}
