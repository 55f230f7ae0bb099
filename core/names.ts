// The names of what Questline keeps in a repository.
import type { QuestLedger, Task } from "./ledger.ts";

export const GATE = "questline/gate";
export const LEDGER_BRANCH = "questline/ledger";
export const WORKFLOW_FILE = "questline.yml";
export const WORKFLOW_PATH = `.github/workflows/${WORKFLOW_FILE}`;
export const CONFIG_PATH = ".github/questline.yml";
export const ACTION_PATH = ".github/questline/action";
/** Marks a quest's commits wherever they are copied to. */
export const QUEST_TRAILER = "Questline-Quest";
/** Where a task's workflow files are kept when GitHub will not let the App write them in place. */
export const HELD_DIRECTORY = "questline-held";

/** Folders of a thousand, which is as many as GitHub lists. */
export function ledgerPath(number: number): string {
  return `quests/${Math.floor(number / 1000)}/${number}.json`;
}

export function questBranch(issue: number): string {
  return `quest/${issue}`;
}

export function issueOfBranch(branch: string): number | undefined {
  const digits = /^quest\/([1-9]\d{0,8})$/.exec(branch)?.[1];
  return digits ? Number(digits) : undefined;
}

export function numberOfAttempt(attempt: string): number {
  return Number.parseInt(attempt, 10);
}

export function questRefs(issue: number): string {
  return `refs/questline/${issue}/`;
}

export function anchorRef({ number, quest }: QuestLedger): string {
  return `${questRefs(number)}${quest.run}/checks`;
}

/** By position, because a task's id is an agent's text. */
export function taskRef({ number, quest }: QuestLedger, task: Task): string {
  return `${questRefs(number)}${quest.run}/task-${quest.tasks.findIndex(({ id }) => id === task.id) + 1}`;
}

export function heldRef(ledger: QuestLedger, task: Task): string {
  return `${taskRef(ledger, task)}-held`;
}

export function isWorkflow(path: string): boolean {
  return /^\.github\/workflows(\/|$)/i.test(path);
}

/** The files that judge later changes, and the folders that a symlink could put in their place. */
export function isOwnConfig(path: string): boolean {
  return isWorkflow(path) || /^\.github(\/questline(\.ya?ml|\/.*)?)?$/is.test(path);
}
