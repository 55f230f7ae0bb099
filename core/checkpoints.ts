// Who may save work, and what a saved checkpoint does to its task.
import type { Context } from "./facts.ts";
import { isQuest, type Ledger, type QuestLedger, taskOf, type Work } from "./ledger.ts";
import { type Checkpoint, Refusal } from "./messages.ts";
import { heldRef, taskRef } from "./names.ts";
import type { Rules } from "./rules.ts";
import type { Revision } from "./schema.ts";
import { agentNamed } from "./staff.ts";
import type { Task } from "./task.ts";
import { pointRef } from "./transitions.ts";

/** A checkpoint, after the hub has checked and committed it. */
export interface Kept extends Pick<Task, "refused" | "held" | "protected"> {
  assignment: number;
  serial?: number;
  work: Revision | null;
  /** The commit that has the `held` files. */
  heldCommit: string | null;
  notes?: string;
  /** Set when the hub would not take it as it was: what is left. That may be stored where anyone can read it. */
  cleaned?: Pick<Checkpoint, "tree" | "files" | "leftOut">;
}

export interface Writable {
  ledger: QuestLedger;
  task: Task;
  /** What the files are a change to. */
  from: Revision;
}

/** The task that a checkpoint is for. Only an implementation may change files, and only an agent that edits. */
export function writableTask(ledger: Ledger | null, work: Work, rules: Rules): Writable {
  const task = work.kind === "implement" ? taskOf(ledger, work.task) : undefined;
  if (!isQuest(ledger) || !task) throw new Refusal("invalid", `A ${work.kind} assignment may not change files.`);
  if (task.reportOnly || agentNamed(ledger, rules, work.agent)?.editsFiles === false) {
    const when = task.reportOnly ? " in a report-only task" : "";
    throw new Refusal("invalid", `${work.agent} may not change files${when}.`);
  }
  if (task.from?.commit !== work.parent) throw new Refusal("stale", "This assignment is over.");
  return { ledger, task, from: task.from };
}

export function takeCheckpoint(ledger: QuestLedger, task: Task, kept: Kept, context: Context): void {
  const { work, refused, held, heldCommit } = kept;
  if (work && work.commit !== task.work?.commit) {
    pointRef(ledger, { ref: taskRef(ledger, task), commit: work.commit, exists: Boolean(task.work) }, context);
  }
  if (heldCommit) {
    pointRef(ledger, { ref: heldRef(ledger, task), commit: heldCommit, exists: task.held.length > 0 }, context);
  }
  Object.assign(task, { work, refused, held, protected: kept.protected, notes: kept.notes ?? task.notes });
}
