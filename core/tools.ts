import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { Plan, PlannedTask, TaskId } from "./plan.ts";
import { Permissions } from "./roles.ts";
import { keyword, line, optional, prose } from "./schema.ts";
import type { AssignmentKind } from "./team.ts";
import { Verdict } from "./verdict.ts";

export const Completion = z.object({
  summary: prose(LIMITS.reportChars).describe(
    "What you changed and why, or why nothing needed to change. For a report-only task, the whole report",
  ),
});

export const Reassignment = z.object({
  task: TaskId.describe("The id of a task that has not begun"),
  agent: z.string().max(100).describe("An agent's name, or a role"),
});

export const Spawning = z.object({
  name: line(64),
  role: keyword(["dev", "reviewer"]),
  objective: line(1_000),
  system_prompt: optional(prose(LIMITS.textChars)),
  permissions: optional(Permissions.partial()).describe("Changes to the role's own; never more than you hold"),
});

export const SkillProposal = z.object({
  name: z.string().trim().toLowerCase().max(100).describe("One of your own skills"),
  content: z.string().min(1).max(LIMITS.reportChars).describe("The whole new SKILL.md"),
  reason: line(1_000),
});

export const TOOL_ARGUMENTS = {
  plan_submit: Plan,
  task_complete: Completion,
  verdict_submit: Verdict,
  task_create: PlannedTask,
  task_assign: Reassignment,
  agents_spawn: Spawning,
  skill_propose: SkillProposal,
} as const;
export type ToolName = keyof typeof TOOL_ARGUMENTS;

/** The call that ends each kind of assignment. */
export const CLOSING_TOOL = {
  plan: "plan_submit",
  implement: "task_complete",
  review: "verdict_submit",
  security: "verdict_submit",
} as const satisfies Record<AssignmentKind, ToolName>;
