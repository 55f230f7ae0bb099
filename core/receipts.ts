// What it means for the ledger when an intent has been acted on.
import { failErrand } from "./errands.ts";
import type { Context } from "./facts.ts";
import { isGreen, verdictOn } from "./gate.ts";
import { land } from "./integration.ts";
import { isQuest, type Ledger, type QuestLedger, taskOf } from "./ledger.ts";
import { taskRef } from "./names.ts";
import { mergeBaseOf } from "./next-work.ts";
import type { Revision } from "./schema.ts";
import type { Stop } from "./stop.ts";
import { isUnfinished, type TaskIssue } from "./task.ts";
import { endJob, halt, intend, lift, pointRef } from "./transitions.ts";

export interface Receipt {
  statusComment?: number;
  anchor?: string;
  run?: number;
  /** The commit of a proposed skill. */
  work?: Revision;
  /** The branch has moved, whatever then happened to the pull request. */
  delivered?: boolean;
  pull?: number;
  /** The act changed the facts, and no event will say so. */
  isUnannounced?: boolean;
  /** The review comment that a question became. */
  thread?: number;
  /** The sub-issues that changed, by task id, and whether GitHub takes no more. */
  issues?: { run: number; changed: Map<string, TaskIssue>; refused: boolean };
  /** The issue of a companion quest, or why there is none. */
  companion?: { issue: number } | { refusal: string };
  /** GitHub said no, and would say so again. */
  refused?: Omit<Extract<Stop, { reason: "refused" }>, "reason">;
}

export function settle(stored: Ledger, intent: string, receipt: Receipt, context: Context): Ledger {
  const act = stored.intents.find(({ id }) => id === intent)?.act;
  if (!act) return stored;
  const ledger = structuredClone(stored);
  ledger.intents = ledger.intents.filter(({ id }) => id !== intent);

  const job = act.kind === "dispatch" ? ledger.jobs.find(({ attempt }) => attempt === act.attempt) : undefined;
  if (job && receipt.refused) {
    endJob(ledger, job, context);
    for (const { id } of ledger.errands) failErrand(ledger, id, receipt.refused.detail, true, context);
  } else if (job) {
    job.run ??= receipt.run ?? null;
  }
  if (act.kind === "review") {
    const posted = ledger.reviews.filter(
      ({ head, mergeBase, required }) => head === act.head && mergeBase === act.mergeBase && required === act.required,
    );
    for (const review of posted) review.postedOn = ledger.pull?.number ?? null;
  }
  if (isQuest(ledger)) {
    const { quest } = ledger;
    quest.statusComment = receipt.statusComment ?? quest.statusComment;
    quest.anchor = receipt.anchor ?? quest.anchor;
    if (act.kind === "deliver" && receipt.delivered) delivered(ledger, act.commit, receipt.pull, context);
    const question = act.kind === "ask" ? quest.questions.find(({ id }) => id === act.question) : undefined;
    if (question) question.thread = receipt.thread ?? null;
    if ("task" in act) settleTask(ledger, act.task, receipt, context);
    if (receipt.issues?.run === quest.run) {
      for (const task of quest.tasks) task.issue = receipt.issues.changed.get(task.id) ?? task.issue;
      quest.issuesRefused ||= receipt.issues.refused;
    } else if (receipt.issues) {
      const orphans = [...receipt.issues.changed.values()].filter(({ state }) => state === "open");
      const issues = orphans.map(({ id }) => ({ id, reopen: false }));
      const isPeoples = ({ id }: { id: string }): boolean => quest.tasks.some(({ issue }) => issue?.id === id);
      intend(ledger, { kind: "retire", issues: issues.filter((issue) => !isPeoples(issue)) }, context);
    }
  }
  if (receipt.refused && !ledger.ended) halt(ledger, { reason: "refused", ...receipt.refused }, context);
  return ledger;
}

function delivered(ledger: QuestLedger, commit: string, pull: number | undefined, context: Context): void {
  const { quest } = ledger;
  const mergeBase = mergeBaseOf(ledger);
  if (quest.delivered !== commit) quest.movedAt = context.now;
  Object.assign(quest, { delivered: commit, mergedBase: null });
  for (const task of quest.tasks) {
    if (task.state === "done" && task.work && commit === quest.head.commit)
      Object.assign(task, { delivered: true, protected: [] });
  }
  if (!pull) return;
  for (const { repository, companion } of ledger.pull?.number === pull ? [] : quest.tasks) {
    if (repository && companion?.pull) intend(ledger, { kind: "link", repository, pull: companion.pull }, context);
  }
  ledger.pull = { number: pull, head: commit, mergeBase, open: true };
  quest.described = isGreen(verdictOn(ledger, ledger.pull, context)) ? commit : null;
  lift(ledger, "refused");
}

function settleTask(ledger: QuestLedger, id: string, { work, companion }: Receipt, context: Context): void {
  const { quest } = ledger;
  const task = taskOf(ledger, id);
  if (task?.skill && work) {
    if (quest.verified === quest.head.tree) quest.verified = work.tree;
    Object.assign(task, { from: quest.head, work, protected: [task.skill.path] });
    land(ledger, task);
    pointRef(ledger, { ref: taskRef(ledger, task), commit: work.commit, exists: false }, context);
  }
  if (!task?.repository || !companion) return;
  if ("refusal" in companion) task.stop = isUnfinished(task) ? { reason: "companion", ...companion } : null;
  else if (isUnfinished(task) && !ledger.ended) task.companion = { ...companion, pull: null, head: null };
  else intend(ledger, { kind: "recall", repository: task.repository, ...companion }, context);
}
