// The eight roles, and what each may do unless an agent's file says otherwise.
import * as z from "zod";
import { fold } from "./text.ts";

export const Permissions = z.object({
  can_create_tasks: z.boolean(),
  can_assign_tasks: z.boolean(),
  can_approve: z.boolean(),
  can_create_agents: z.boolean(),
  can_manage_own_skills: z.boolean(),
  max_subtask_depth: z.int(),
});
export type Permissions = z.infer<typeof Permissions>;

export const ROLE_NAMES = ["lead", "dev", "specialist", "assistant", "reviewer", "qa", "security", "devops"] as const;
export type Role = (typeof ROLE_NAMES)[number];
export const DEFAULT_ROLE: Role = "dev";

/** Tools by names that belong to no CLI. */
export const AGENT_TOOLS = ["read", "glob", "grep", "write", "edit", "shell", "web_search", "web_fetch"] as const;
export type AgentTool = (typeof AGENT_TOOLS)[number];
export const EDIT_TOOLS: AgentTool[] = ["write", "edit"];
export const WEB_TOOLS: AgentTool[] = ["web_search", "web_fetch"];

export interface RoleDefinition {
  description: string;
  /** Of its badge. */
  colour: string;
  permissions: Permissions;
  editsFiles: boolean;
}

type Grant = "create_tasks" | "assign_tasks" | "approve" | "create_agents" | "manage_own_skills" | "edit";

function role(colour: string, description: string, grants: Grant[], depth = 1): RoleDefinition {
  const can = (grant: Grant): boolean => grants.includes(grant);
  const permissions = {
    can_create_tasks: can("create_tasks"),
    can_assign_tasks: can("assign_tasks"),
    can_approve: can("approve"),
    can_create_agents: can("create_agents"),
    can_manage_own_skills: can("manage_own_skills"),
    max_subtask_depth: depth,
  };
  return { description, colour, permissions, editsFiles: can("edit") };
}

export const ROLES: Record<Role, RoleDefinition> = {
  lead: role(
    "violet",
    "Splits an issue into tasks, and gives each to the right agent.",
    ["create_tasks", "assign_tasks", "approve", "create_agents", "manage_own_skills"],
    3,
  ),
  dev: role("blue", "Implements a task, with its tests.", ["create_tasks", "assign_tasks", "edit"]),
  specialist: role("pink", "Does the tasks that need depth in one field.", ["create_tasks", "edit"]),
  assistant: role("slate", "Does research, documentation and routine upkeep.", [
    "create_tasks",
    "assign_tasks",
    "manage_own_skills",
    "edit",
  ]),
  reviewer: role("green", "Judges a task's change against its acceptance criteria.", ["create_tasks", "assign_tasks"]),
  qa: role("teal", "Finds defects, and writes the tests that keep them out.", [
    "create_tasks",
    "manage_own_skills",
    "edit",
  ]),
  security: role("amber", "Decides whether a commit is safe to merge.", [
    "assign_tasks",
    "approve",
    "manage_own_skills",
  ]),
  devops: role("indigo", "Looks after pipelines, deployment, infrastructure and monitoring.", [
    "create_tasks",
    "manage_own_skills",
    "edit",
  ]),
};

export const ROLE_ALIASES: ReadonlyMap<string, Role> = new Map([
  ["ceo", "lead"],
  ["worker", "dev"],
]);

export function roleNamed(name: string): Role | undefined {
  return ROLE_ALIASES.get(fold(name)) ?? ROLE_NAMES.find((known) => known === fold(name));
}

/** What an agent gets when its file lists no tools. The web is never among them. */
export function standardTools(editsFiles: boolean): AgentTool[] {
  return AGENT_TOOLS.filter((tool) => !WEB_TOOLS.includes(tool) && (editsFiles || !EDIT_TOOLS.includes(tool)));
}
