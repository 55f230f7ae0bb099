// A hidden first line lets the hub find what it has already posted.
import type { Quest, QuestLedger } from "../../core/ledger.ts";
import type { Task } from "../../core/task.ts";

export const STATUS_KEY = "status";

/** Keys are made of ids, SHAs and logins, never of free text. */
export function marker(key: string): string {
  return `<!-- questline:${key} -->`;
}

/** Only the first line counts, which agents' text never is. */
export function keyOf(body: string): string | undefined {
  return /^<!-- questline:(\S+) -->/.exec(body)?.[1];
}

export function taskIssueKey({ quest }: QuestLedger, task: Task): string {
  return `task-${quest.run}-${quest.tasks.findIndex(({ id }) => id === task.id) + 1}`;
}

type PartOf = NonNullable<Quest["partOf"]>;

export function companionKey({ repository, issue, commit }: PartOf, by: string, intent: string): string {
  return ["companion", repository, issue, commit, by, intent].join(":");
}

/** Means something only in an issue that the hub opened and nobody has edited. */
export function companionIn(body: string): { partOf: PartOf; by: string } | undefined {
  const [, repository, issue, commit, by] =
    /^companion:([^:]+):(\d+):([0-9a-f]{40}):([^:]+):/.exec(keyOf(body) ?? "") ?? [];
  return repository && commit && by ? { partOf: { repository, issue: Number(issue), commit }, by } : undefined;
}
