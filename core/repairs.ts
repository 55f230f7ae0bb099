// The tasks that the hub adds when the finished work does not pass.
import type { QuestLedger, Review } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { isUnfinished, newTask, type Task } from "./task.ts";
import { cut, oneLine } from "./text.ts";
import { freeTaskId } from "./transitions.ts";

export function repairFindings(ledger: QuestLedger, { summary, findings }: Review): void {
  ledger.quest.securityRound++;
  addRepair(ledger, {
    origin: "security",
    title: "Fix what the security review found",
    description: "The security review asked for changes. Fix its findings, and change nothing else.",
    acceptance: (findings.length > 0 ? findings.map(({ message }) => message) : [summary])
      .slice(0, LIMITS.criteria)
      .map((text) => cut(`No longer true: ${oneLine(text)}`, 1_000)),
    repairs: findings,
    feedback: { from: "security", text: summary, findings },
  });
}

/** Work that is all one agent's goes back to it, within its own bounds. */
export function addRepair(
  { quest }: QuestLedger,
  repair: Pick<Task, "origin" | "title" | "description"> & Partial<Task>,
): void {
  const [author = null, another] = quest.authors;
  const dependsOn = quest.tasks.filter((task) => task.merges && isUnfinished(task)).map(({ id }) => id);
  quest.tasks.push(
    newTask({ id: freeTaskId(quest, repair.origin), agent: another ? null : author, dependsOn, ...repair }),
  );
}
