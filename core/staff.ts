// Who does each piece of a quest's work.
import type { Ledger } from "./ledger.ts";
import { pathMatcher } from "./paths.ts";
import { DEFAULT_ROLE, EDIT_TOOLS, ROLE_NAMES, roleNamed } from "./roles.ts";
import type { Rules } from "./rules.ts";
import { targetsForTask } from "./task-settings.ts";
import { type Agent, agentsCalled, agentsOf, approversFor, type AssignmentKind, builtInAgent } from "./team.ts";

/** The repository's agents, then the ones that were spawned for this quest, each within its maker's bounds. */
export function teamOf({ quest }: Ledger, { agents }: Rules): Agent[] {
  const spawned = (quest?.spawned ?? []).flatMap(({ by, ...own }): Agent[] => {
    const maker = agents.find(({ name }) => name === by);
    if (!maker) return [];
    const standard = builtInAgent(own.role, maker.targets);
    const tools = standard.tools.filter((tool) => EDIT_TOOLS.includes(tool) || maker.tools.includes(tool));
    return [{ ...standard, ...own, tools, paths: maker.paths, origin: "spawned", source: "spawned" }];
  });
  return [...agents, ...spawned];
}

export function agentNamed(ledger: Ledger, rules: Rules, name: string): Agent | undefined {
  return teamOf(ledger, rules).find((agent) => agent.name === name);
}

/** The issue's own settings never reach the gate: whoever wrote the issue must not choose its judge. */
export function forAssignment(agent: Agent, kind: AssignmentKind, { quest }: Ledger, rules: Rules): Agent {
  return quest && kind !== "security" ? { ...agent, targets: targetsForTask(agent, quest.settings, rules) } : agent;
}

/** The agent that a task's `agent` and `role` stand for, or why there is none. */
export function assigneeOf(team: Agent[], { agent, role }: { agent?: string; role?: string }): Agent | string {
  const wanted = roleNamed(role || DEFAULT_ROLE);
  if (!wanted) return `names the unknown role "${role}". Use one of: ${ROLE_NAMES.join(", ")}.`;
  const [found] = agent ? agentsCalled(team, agent) : agentsOf(team, wanted);
  if (!found) return `names the unknown agent "${agent}". Use one of: ${namesOf(team)}.`;
  return role && found.role !== wanted
    ? `names ${found.name}, whose role is ${found.role}, not ${wanted}. Name only the agent.`
    : found;
}

export function namesOf(team: Agent[]): string {
  const names = team.slice(0, 40).map(({ name }) => name);
  return `${names.join(", ")}${team.length > names.length ? ` and ${team.length - names.length} more` : ""}`;
}

export function reviewerFor(team: Agent[], author: string): Agent | undefined {
  return agentsOf(team, "reviewer").find(({ name }) => name !== author);
}

/** Nobody approves their own work. */
export function approverFor({ quest }: Ledger, { agents }: Rules, required: string): Agent | undefined {
  return approversFor(agents, required).find(({ name }) => !quest?.authors.includes(name));
}

/** Gives the reason why this agent may not change a file, if there is one. */
export function editGuard(agent: Agent | undefined, { skills }: Rules): (path: string) => string | undefined {
  if (!agent) return () => undefined;
  const folders = skills
    .filter(({ name }) => agent.skills.includes(name))
    .map(({ source }) => `${source.toLowerCase()}/`);
  const isAllowed = agent.paths.length > 0 ? pathMatcher(agent.paths) : () => true;
  return (path) => {
    if (folders.some((folder) => path.toLowerCase().startsWith(folder))) {
      return agent.permissions.can_manage_own_skills
        ? undefined
        : `it is one of ${agent.name}'s own skills, and ${agent.name} lacks can_manage_own_skills.`;
    }
    return isAllowed(path) ? undefined : `${agent.name} may change only ${agent.paths.join(", ")}.`;
  };
}
