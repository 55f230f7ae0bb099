import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { Plan } from "./plan.ts";
import { prose } from "./schema.ts";
import type { AssignmentKind } from "./team.ts";
import { Verdict } from "./verdict.ts";

export const Completion = z.object({
  summary: prose(LIMITS.textChars).describe("What you changed and why, or why nothing needed to change"),
});

export const TOOL_ARGUMENTS = { plan_submit: Plan, task_complete: Completion, verdict_submit: Verdict } as const;
export type ToolName = keyof typeof TOOL_ARGUMENTS;

/** The call that ends each kind of assignment. */
export const CLOSING_TOOL = {
  plan: "plan_submit",
  implement: "task_complete",
  review: "verdict_submit",
  security: "verdict_submit",
} as const satisfies Record<AssignmentKind, ToolName>;
