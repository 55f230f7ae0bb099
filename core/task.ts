// One node of a quest's graph. Part of the ledger's format.
import * as z from "zod";
import { Feedback, Weakened } from "./messages.ts";
import { Setback } from "./records.ts";
import { DEFAULT_ROLE, ROLE_NAMES } from "./roles.ts";
import { Revision } from "./schema.ts";
import { TaskStop } from "./stop.ts";
import { Finding } from "./verdict.ts";

/** A task's sub-issue, as the hub last left or saw it. */
export const TaskIssue = z.object({
  number: z.int(),
  id: z.string(),
  state: z.enum(["open", "completed", "not_planned"]),
  /** The ids of the tasks whose issues it is linked to. */
  blockedBy: z.array(z.string()),
  /** The task's `edition` that its text shows. */
  edition: z.int(),
});
export type TaskIssue = z.infer<typeof TaskIssue>;

export const Task = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string(),
  /** Goes up when the lead rewrites it. */
  edition: z.int(),
  /** `issue` is a sub-issue that people wrote. Those after it are the hub's own, and no lead may drop them. */
  origin: z.enum(["plan", "issue", "security", "verify", "skill", "revision", "ci", "base"]),
  role: z.enum(ROLE_NAMES),
  /** Null until it begins, if only a role was named. */
  agent: z.string().nullable(),
  dependsOn: z.array(z.string()),
  paths: z.array(z.string()),
  acceptance: z.array(z.string()),
  /** Its result is its summary, posted on the issue. */
  reportOnly: z.boolean(),
  /** 0 in the plan; a task that an agent creates is one deeper than its own. */
  depth: z.int(),
  proposedBy: z.object({ agent: z.string(), assignment: z.int() }).nullable(),
  /** A skill that an agent proposed. The hub commits it, with no assignment. */
  skill: z.object({ path: z.string(), content: z.string() }).nullable(),
  /** The security findings that it exists to fix. */
  repairs: z.array(Finding),
  /** For a revision, until they have their answers: who asked, and the review threads. Without `id` it is a comment. */
  asked: z.array(
    z.object({ key: z.string(), id: z.string().nullable(), by: z.string(), reply: z.string().nullable() }),
  ),
  /** For a merge of the base branch: its tip, the quest's head, and what they last had in common. */
  merges: z.object({ base: Revision, ours: z.string(), mergeBase: z.string() }).nullable(),
  /** Another repository, where a companion quest does the task. */
  repository: z.string().nullable(),
  companion: z.object({ issue: z.int(), pull: z.int().nullable(), head: z.string().nullable() }).nullable(),
  issue: TaskIssue.nullable(),
  /** The newest event on its issue that has been acted on. */
  heard: z.object({ event: z.string(), at: z.number() }).nullable(),

  /** `merge` is reviewed work that is not yet on the quest's head. */
  state: z.enum(["proposed", "todo", "review", "merge", "done", "dropped"]),
  stop: TaskStop.nullable(),
  round: z.int(),
  setback: Setback.nullable(),
  /** The progress notes of its last checkpoint. */
  notes: z.string().nullable(),
  /** What its work is a change to: the quest's head when it began, or was last merged. */
  from: Revision.nullable(),
  /** The last checkpoint; null while the task has changed nothing. */
  work: Revision.nullable(),
  /** It gained a dependency after it began, so its work moves onto the quest's head before it goes on. */
  isBehind: z.boolean(),
  /** `before` is its work as it was reviewed. */
  conflict: z.object({ paths: z.array(z.string()), before: Revision }).nullable(),
  /** Orders the tasks as they joined the quest's head. */
  landed: z.int().nullable(),
  /** Whether its work is on the quest's branch. An unfinished task's is only if a maintainer published it. */
  delivered: z.boolean(),
  /** What the last checkpoint could not take as it was. */
  refused: z.array(z.object({ path: z.string(), reason: z.string() })),
  /** Workflow files in the last checkpoint that GitHub would not let the App write. */
  held: z.array(z.string()),
  /** Protected paths that the task changes, until they reach the branch. */
  protected: z.array(z.string()),
  feedback: Feedback.nullable(),
  summary: z.string().nullable(),
  verified: z.array(z.string()),
  /** The commands that failed as they do on the base branch. */
  inherited: z.array(z.string()).optional(),
  weakened: z.array(Weakened),
  approval: z.object({ summary: z.string(), evidence: z.array(z.string()) }).nullable(),
});
export type Task = z.infer<typeof Task>;

export function newTask(given: Pick<Task, "id" | "title" | "description"> & Partial<Task>): Task {
  return {
    edition: 1,
    origin: "plan",
    role: DEFAULT_ROLE,
    agent: null,
    dependsOn: [],
    paths: [],
    acceptance: [],
    reportOnly: false,
    depth: 0,
    proposedBy: null,
    skill: null,
    repairs: [],
    asked: [],
    merges: null,
    repository: null,
    companion: null,
    issue: null,
    heard: null,
    state: "todo",
    stop: null,
    round: 1,
    setback: null,
    notes: null,
    from: null,
    work: null,
    isBehind: false,
    conflict: null,
    landed: null,
    delivered: false,
    refused: [],
    held: [],
    protected: [],
    feedback: null,
    summary: null,
    verified: [],
    weakened: [],
    approval: null,
    ...given,
  };
}

export function isUnfinished({ state }: Task): boolean {
  return state !== "done" && state !== "dropped";
}

/** Part of what was asked for, as against a repair or a skill. */
export function isPlanned({ origin }: Task): boolean {
  return origin === "plan" || origin === "issue";
}

/** Not begun, so it can still be given to anyone. */
export function isWaiting(task: Task): boolean {
  return (task.state === "todo" || task.state === "proposed") && !task.from && isPlanned(task) && !task.repository;
}

/** New rounds, on the work so far. */
export function refresh(task: Task): void {
  Object.assign(task, { stop: null, round: 1, setback: null });
}
