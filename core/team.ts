import type { Target } from "./config.ts";
import { type AgentTool, type Permissions, type Role, roleNamed, ROLES, standardTools } from "./roles.ts";
import { fold } from "./text.ts";

export const ASSIGNMENT_KINDS = ["plan", "implement", "review", "security"] as const;
export type AssignmentKind = (typeof ASSIGNMENT_KINDS)[number];

/** A team member, with every layer and policy already applied. */
export interface Agent {
  /** As `agentName` gives it; unique in the team. */
  name: string;
  role: Role;
  objective: string;
  /** Its own instructions, which follow its role's. */
  prompt: string;
  tools: AgentTool[];
  permissions: Permissions;
  /** An agent that edits none has no edit tools, and its tasks are report-only. */
  editsFiles: boolean;
  /** In order of preference. Empty only when policy allows none of them. */
  targets: Target[];
  /** Globs for the files that it may change; empty means all. */
  paths: string[];
  skills: string[];
  /** Names of repository secrets, which it gets as environment variables. */
  secrets: string[];
  /** How many assignments it works on at once, across the repository; null for no limit of its own. */
  maxParallel: number | null;
  /** `imported` is a file that another tool defined, and `spawned` an agent that exists for one quest. */
  origin: "built-in" | "repository" | "organisation" | "imported" | "spawned";
  /** The file's path, after `owner/repo:` when it is in another repository; otherwise the origin. */
  source: string;
}

export interface Skill {
  name: string;
  /** Its folder, written like an agent's `source`. */
  source: string;
  isOrganisations: boolean;
  /** SKILL.md first. Paths are from the folder. */
  files: { path: string; text: string; executable: boolean }[];
}

/** One spelling for a name, whether it comes from a file, a plan, a label or a command. */
export function agentName(name: string): string {
  return fold(name.normalize())
    .replace(/[^\p{L}\p{M}\p{N}_]+/gu, "-")
    .slice(0, 64)
    .replace(/^-|-$/g, "");
}

/** A role's default agent. */
export function builtInAgent(role: Role, targets: Target[]): Agent {
  const { description, permissions, editsFiles } = ROLES[role];
  const blank = {
    prompt: "",
    paths: [],
    skills: [],
    secrets: [],
    maxParallel: null,
    origin: "built-in",
    source: "built-in",
  } satisfies Partial<Agent>;
  return {
    name: role,
    role,
    objective: description,
    tools: standardTools(editsFiles),
    permissions,
    editsFiles,
    targets,
    ...blank,
  };
}

/**
 * The agents of a role, in the order that work is offered to them. A team that defines its own reviewer means it to
 * review; but its devs and specialists each have their field, so work that names none of them goes to the default.
 */
export function agentsOf(team: Agent[], role: Role): Agent[] {
  const rank = ({ name, origin, paths }: Agent): number => {
    if (origin === "built-in") return 2;
    if (name === role) return 0;
    return role === "dev" || role === "specialist" || origin === "spawned" || paths.length > 0 ? 3 : 1;
  };
  return team.filter((agent) => agent.role === role).sort((a, b) => rank(a) - rank(b));
}

/** The agents that a person or the lead may mean by this role or name, likeliest first. */
export function agentsCalled(team: Agent[], word: string): Agent[] {
  const role = roleNamed(word);
  const named = team.filter(({ name }) => name === agentName(word));
  return role && named.every((agent) => agent.role === role) ? agentsOf(team, role) : named;
}

/** Who can meet one entry of `gate.require`. A role there always means the role, whatever an agent is called. */
export function approversFor(team: Agent[], required: string): Agent[] {
  const role = roleNamed(required);
  const agents = role ? agentsOf(team, role) : agentsCalled(team, required);
  return agents.filter(({ permissions, origin }) => permissions.can_approve && origin !== "spawned");
}
