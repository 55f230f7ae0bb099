// Puts each reviewed task on the quest's head as one commit, and checks the result as a whole.
import type { Context } from "./facts.ts";
import type { QuestLedger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import type { Verification } from "./messages.ts";
import { beforeRef } from "./names.ts";
import { overlapTest } from "./paths.ts";
import { addRepair } from "./repairs.ts";
import type { Revision } from "./schema.ts";
import { refresh, type Task } from "./task.ts";
import { cut } from "./text.ts";
import { halt, intends, pointRef, underWay } from "./transitions.ts";
import { isScoped } from "./verify.ts";

/** One thing moves the head at a time, so that no merge is made in vain. */
export function isHeadHeld(ledger: QuestLedger): boolean {
  return intends(ledger, "skill") || underWay(ledger).some(({ kind }) => kind === "merge");
}

/** Work that was built on the head as it is needs no merge, and has been verified as it is. */
export function landWhatFits(ledger: QuestLedger, { rules }: Context): void {
  const { quest } = ledger;
  const fits = ({ state, from, stop, merges }: Task): boolean =>
    state === "merge" && !stop && (merges?.ours ?? from?.commit) === quest.head.commit;
  const task = isHeadHeld(ledger) ? undefined : quest.tasks.find(fits);
  if (!task) return;
  // With `paths`, a task has run only what it touched, which is all that the quest did only if no other came before.
  const isWhole = !isScoped(rules.config.verify) || quest.head.commit === quest.start.commit;
  land(ledger, task);
  if (isWhole && (task.verified.length > 0 || task.inherited?.length)) quest.verified = quest.head.tree;
}

/** Keeps the newest word on each command, for the pull request to report. */
export function noteInherited({ quest }: QuestLedger, { passed, inherited = [] }: Verification): void {
  const ran = new Set([...passed, ...inherited.map(({ command }) => command)]);
  const all = [...(quest.inherited ?? []).filter(({ command }) => !ran.has(command)), ...inherited];
  if (quest.inherited || all.length > 0) quest.inherited = all;
}

export function land(ledger: QuestLedger, task: Task): void {
  ledger.quest.head = task.work ?? ledger.quest.head;
  ledger.quest.mergedBase = task.merges?.base.commit ?? ledger.quest.mergedBase;
  Object.assign(task, {
    state: "done",
    delivered: task.delivered && !task.work,
    landed: ++ledger.serial,
    conflict: null,
    feedback: null,
    notes: null,
  });
}

/** The task's agent resolves it on the merged tree. Its work as it was reviewed gets a ref of its own. */
export function takeConflict(
  ledger: QuestLedger,
  task: Task,
  conflict: { paths: string[]; before: Revision; since: string },
  context: Context,
): void {
  const { paths, before, since } = conflict;
  pointRef(ledger, { ref: beforeRef(ledger, task), commit: before.commit, exists: Boolean(task.conflict) }, context);
  refresh(task);
  const text = cut(bothSides(ledger, task, paths, since), 2 * LIMITS.textChars);
  Object.assign(task, { state: "todo", approval: null, conflict: { paths, before } });
  task.feedback = { from: "merge", text, findings: [] };
}

/** `since` is the commit that the task began on. */
function bothSides({ quest, request }: QuestLedger, task: Task, paths: string[], since: string): string {
  if (task.merges) {
    const sides = `"this-task" marks the quest's work on "${request.title}", and "quest-head" what ${quest.base} has gained since.`;
    return `These files conflict: ${paths.join(", ")}\n\n${sides} Keep what both set out to do.`;
  }
  const landed = quest.tasks
    .filter((other) => other.state === "done" && other.work)
    .sort((a, b) => (a.landed ?? 0) - (b.landed ?? 0));
  const newer = landed.slice(landed.findIndex(({ work }) => work?.commit === since) + 1);
  const touches = overlapTest(paths);
  const { likely = [], rest = [] } = Object.groupBy(newer, (other) => (touches(other.paths) ? "likely" : "rest"));
  const share = Math.max(200, Math.floor(LIMITS.textChars / Math.max(1, newer.length)));
  const intent = ({ title, description, summary }: Task): string =>
    `- ${title}\n  Asked for: ${cut(description, share / 2)}\n  Done: ${cut(summary ?? "", share / 2)}`;
  return [
    `These files conflict: ${paths.join(", ")}`,
    `Your side:\n${intent(task)}`,
    `The other side, which is on the quest already:\n${[...likely, ...rest].map(intent).join("\n") || "- Commits that a person pushed."}`,
  ].join("\n\n");
}

export function combined(ledger: QuestLedger, verification: Verification, context: Context): void {
  const { quest } = ledger;
  const { tree, failed } = verification;
  if (tree !== quest.head.tree) return;
  noteInherited(ledger, verification);
  if (!failed) {
    Object.assign(quest, { verified: tree, verifyRound: 1 });
    return;
  }
  const output = `$ ${failed.command}\n${failed.output}`;
  if (quest.verifyRound >= context.rules.config.max_rounds)
    return halt(ledger, { reason: "combined", output }, context);
  quest.verifyRound++;
  addRepair(ledger, {
    origin: "verify",
    title: "Make the tasks work together",
    description:
      "Each task passed verification alone, but their combined result fails it. Fix the cause, and keep what each task set out to do.",
    acceptance: ["Verification passes, and no task's change is undone or its tests weakened."],
    feedback: { from: "verify", text: output, findings: [] },
  });
}
