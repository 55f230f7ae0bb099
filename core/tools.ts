// The tools that agents call, defined once for MCP, `questline-tool` and the hub.
import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { Plan, PlannedTask, TaskId } from "./plan.ts";
import { Permissions } from "./roles.ts";
import { keyword, line, listOf, optional, prose } from "./schema.ts";
import type { AssignmentKind } from "./team.ts";
import { Verdict } from "./verdict.ts";

export const Completion = z.object({
  summary: prose(LIMITS.reportChars).describe(
    "What you changed and why, or why nothing needed to change. For a report-only task, the whole report",
  ),
  replies: optional(listOf(z.object({ thread: z.coerce.string().max(20), text: prose(2_000) }), 500)).describe(
    "Only for a revision: your answer to each review thread",
  ),
});

const Said = prose(LIMITS.letterChars);
const Recipient = z.string().trim().min(1).max(100);
const Paths = listOf(z.string().trim().min(1).max(500), 50);
const seconds = (min: number): z.ZodType<number> => z.coerce.number().int().min(min).max(LIMITS.askSeconds);

export const Spawning = z.object({
  name: line(64),
  role: keyword(["dev", "reviewer"]),
  objective: line(1_000),
  system_prompt: optional(prose(LIMITS.textChars)),
  permissions: optional(Permissions.partial()).describe("Changes to the role's own; never more than you hold"),
  task: optional(prose(LIMITS.textChars)).describe("Work to start it on now. Without this it waits to be given a task"),
});
export type Spawning = z.infer<typeof Spawning>;

export const TOOL_ARGUMENTS = {
  plan_submit: Plan,
  task_complete: Completion,
  verdict_submit: Verdict,
  task_update: z.object({
    note: line(LIMITS.activityChars).describe("What you have done and found, and what is next"),
  }),
  board_read: z.object({}),
  task_create: PlannedTask.extend({
    id: optional(TaskId),
    unrelated: optional(z.boolean()).describe("It is no part of this quest: file it as an issue that starts nothing"),
  }),
  task_assign: z.object({
    task: TaskId.describe("The id of a task that has not begun"),
    agent: Recipient.describe("An agent's name, or a role"),
  }),
  agents_spawn: Spawning,
  agents_stop: z.object({ name: Recipient }),
  agents_request_spawn: Spawning.pick({ role: true, objective: true, task: true }).extend({
    name: optional(line(64)),
    reason: optional(line(1_000)),
  }),
  skill_propose: z.object({
    name: z.string().trim().toLowerCase().max(100).describe("One of your own skills"),
    content: z.string().min(1).max(LIMITS.reportChars).describe("The whole new SKILL.md"),
    reason: line(1_000),
  }),
  msg_send: z.object({
    to: Recipient.describe("An agent's name, a role, or the id of the task that it is on"),
    text: Said,
  }),
  msg_reply: z.object({ id: Recipient.describe("The id of a message to you"), text: Said }),
  inbox_read: z.object({ wait: optional(seconds(0)).describe("Seconds to wait for a message, if there is none") }),
  ask: z.object({
    to: Recipient.describe('An agent\'s name, a role, the id of the task that it is on, or "human"'),
    question: Said,
    timeout: optional(seconds(1)).describe("Seconds to wait for an agent; 300 by default"),
    path: optional(z.string().max(4096)).describe("For a person: the file that the question is about"),
    line: optional(z.coerce.number().int().min(1)),
  }),
  lease_acquire: z.object({ paths: Paths.describe("Files, folders or globs") }),
  lease_release: z.object({ paths: optional(Paths).describe("All of yours by default") }),
} as const;
export type ToolName = keyof typeof TOOL_ARGUMENTS;
export type Input<Name extends ToolName> = z.infer<(typeof TOOL_ARGUMENTS)[Name]>;

/** The call that ends each kind of assignment. */
export const CLOSING_TOOL = {
  plan: "plan_submit",
  implement: "task_complete",
  review: "verdict_submit",
  security: "verdict_submit",
} as const satisfies Record<AssignmentKind, ToolName>;
