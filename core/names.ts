// The names of what Questline keeps in a repository.
import type { QuestLedger } from "./ledger.ts";
import type { Task } from "./task.ts";
import { fold } from "./text.ts";

export const GATE = "questline/gate";
export const CONFIG_CHECK = "questline/config";
export const LEDGER_BRANCH = "questline/ledger";
/** Where the branches of `/quest role` begin. */
export const ROLE_BRANCHES = "questline-role/";
/** Under `refs/`, for the older commits of that branch. Clones fetch only branches and tags. */
export const LEDGER_HISTORY = "questline/history/";
export const WORKFLOW_FILE = "questline.yml";
export const WORKFLOW_PATH = `.github/workflows/${WORKFLOW_FILE}`;
/** The schedule of `actions` mode. GitHub disables all of an idle public repository's workflow if it has one. */
export const CLOCK_FILE = "questline-clock.yml";
export const CLOCK_PATH = `.github/workflows/${CLOCK_FILE}`;
export const OWN_WORKFLOWS = [WORKFLOW_PATH, CLOCK_PATH];
export const CONFIG_PATH = ".github/questline.yml";
export const SKILLS_PATH = ".github/questline/skills";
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

export function branchOf({ number, quest }: QuestLedger): string {
  return quest.fixes ?? questBranch(number);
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

export function issueOfRef(ref: string): number | undefined {
  const digits = /^refs\/questline\/([1-9]\d{0,8})\//.exec(ref)?.[1];
  return digits ? Number(digits) : undefined;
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

/** A task's work as it was before a conflict. */
export function beforeRef(ledger: QuestLedger, task: Task): string {
  return `${taskRef(ledger, task)}-before`;
}

export function isWorkflow(path: string): boolean {
  return /^\.github\/workflows(\/|$)/i.test(path);
}

/** The files that judge later changes, and the folders that a symlink could put in their place. */
export function isOwnConfig(path: string): boolean {
  return isWorkflow(path) || /^\.github(\/questline(\.ya?ml|\/.*)?)?$/is.test(path);
}

/** What a label asks for: a planned quest (`agent` is null), the whole issue for one role or agent, or nothing. */
export function questLabel(label: string, configured: string): { agent: string | null } | undefined {
  if (fold(label) === fold(configured)) return { agent: null };
  const rest = fold(label).startsWith(fold(configured)) ? fold(label).slice(fold(configured).length) : "";
  const agent = /^\s*:\s*(.+)$/.exec(rest)?.[1];
  return agent ? { agent } : undefined;
}

export function baseOfLabel(label: string): string | undefined {
  return /^\s*base\s*:\s*(\S.*?)\s*$/i.exec(label)?.[1];
}

export function needsYouLabel(label: string): string {
  return `${label.slice(0, 40)}-needs-you`;
}

export const COMMAND_NAMES = [
  "status",
  "approve",
  "reject",
  "revise",
  "pause",
  "resume",
  "cancel",
  "retry",
  "publish",
  "review",
  "role",
  "answer",
  "tell",
  "requests",
  "accept",
  "decline",
  "budget",
  "fix",
  "override",
  "restore",
  "help",
] as const;
export type CommandName = (typeof COMMAND_NAMES)[number];
