// Who does each piece of a quest's work.
import { isDrill, SCRIPTED_TEAM } from "./drill.ts";
import type { Ledger } from "./ledger.ts";
import { pathMatcher } from "./paths.ts";
import { DEFAULT_ROLE, EDIT_TOOLS, ROLE_NAMES, roleNamed } from "./roles.ts";
import type { Rules } from "./rules.ts";
import type { Nobody, WorkKind } from "./stop.ts";
import type { Task } from "./task.ts";
import { targetsForTask } from "./task-settings.ts";
import { type Agent, agentsCalled, agentsOf, approversFor, builtInAgent } from "./team.ts";

export function standingTeam(ledger: Ledger, { agents }: Rules): Agent[] {
  return isDrill(ledger) ? SCRIPTED_TEAM : agents;
}

/** The repository's agents, then the ones that were spawned for this quest, each within its maker's bounds. */
export function teamOf(ledger: Ledger, rules: Rules): Agent[] {
  const { quest } = ledger;
  const agents = standingTeam(ledger, rules);
  const spawned = (quest?.spawned ?? []).flatMap(({ by, isStopped, ...own }): Agent[] => {
    const maker = agents.find(({ name }) => name === by);
    if (!maker || isStopped) return [];
    const standard = builtInAgent(own.role, maker.targets);
    const tools = standard.tools.filter((tool) => EDIT_TOOLS.includes(tool) || maker.tools.includes(tool));
    return [
      { ...standard, ...own, tools, paths: maker.paths, maxParallel: null, origin: "spawned", source: "spawned" },
    ];
  });
  return [...agents, ...spawned];
}

export function agentNamed(ledger: Ledger, rules: Rules, name: string | null): Agent | undefined {
  return teamOf(ledger, rules).find((agent) => agent.name === name);
}

/** The issue's own settings never reach the gate: whoever wrote the issue must not choose its judge. */
export function forAssignment(agent: Agent, kind: WorkKind, { quest }: Ledger, rules: Rules): Agent {
  return quest && kind !== "security" ? { ...agent, targets: targetsForTask(agent, quest.settings, rules) } : agent;
}

/** Who is meant by a task's `agent` and `role`, or why nobody is. A role alone leaves the choice until the task begins. */
export function assigneeOf(
  team: Agent[],
  { agent, role }: { agent?: string; role?: string },
): (Pick<Task, "agent" | "role"> & Pick<Agent, "editsFiles">) | string {
  const wanted = roleNamed(role || DEFAULT_ROLE);
  if (!wanted) return `names the unknown role "${role}". Use one of: ${ROLE_NAMES.join(", ")}.`;
  const [found] = agent ? agentsCalled(team, agent) : agentsOf(team, wanted);
  if (!found) return `names the unknown agent "${agent}". Use one of: ${namesOf(team)}.`;
  if (role && found.role !== wanted) {
    return `names ${found.name}, whose role is ${found.role}, not ${wanted}. Name only the agent.`;
  }
  return { agent: agent ? found.name : null, role: found.role, editsFiles: found.editsFiles };
}

export function namesOf(team: Agent[]): string {
  const names = team.slice(0, 40).map(({ name }) => name);
  return `${names.join(", ")}${team.length > names.length ? ` and ${team.length - names.length} more` : ""}`;
}

export const nobody = (why: Nobody["why"], name: string): Nobody => ({ reason: "nobody", why, name });

/** The agents that could take a task's next step, likeliest first. */
export function fittingAgents(ledger: Ledger, rules: Rules, task: Task): Agent[] | Nobody {
  const team = teamOf(ledger, rules);
  const name = task.agent ?? task.role;
  if (task.state === "review") {
    const reviewers = agentsOf(team, "reviewer").filter((agent) => !ledger.quest?.authors.includes(agent.name));
    return reviewers.length > 0 ? inField(reviewers, task) : nobody("reviewer", name);
  }
  const meant = task.agent
    ? team.filter((agent) => agent.name === name)
    : agentsOf(team, task.role).filter(({ origin }) => origin !== "spawned");
  if (meant.length === 0) return nobody("unknown", name);
  const able = meant.filter(({ editsFiles }) => editsFiles || task.reportOnly);
  return able.length > 0 ? inField(able, task) : nobody("edits", name);
}

/**
 * An agent with `paths` fits only a task that stays within them, and then comes first. A specialist without them has a
 * field that only its objective tells, so it gets work by name alone. A team's own reviewer or QA replaces the default.
 */
function inField(agents: Agent[], { paths }: Task): Agent[] {
  const owners = agents.filter((agent) => agent.paths.length > 0 && paths.length > 0);
  const within = owners.filter((agent) => paths.every(pathMatcher(agent.paths)));
  const general = agents.filter(
    (agent) => agent.paths.length === 0 && (agent.role !== "specialist" || agent.name === agent.role),
  );
  const own = general.filter(({ origin, role }) => role === DEFAULT_ROLE || origin !== "built-in");
  const fitting = [...within, ...(own.length > 0 ? own : general)];
  return fitting.length > 0 ? fitting : agents.slice(0, 1);
}

/** Who can meet one entry of `gate.require` in this quest. */
export function judgesOf(ledger: Ledger, rules: Rules, required: string): Agent[] {
  return approversFor(standingTeam(ledger, rules), isDrill(ledger) ? "security" : required);
}

/** Nobody approves their own work. */
export function approversOf(ledger: Ledger, rules: Rules, required: string): Agent[] | Nobody {
  const [approver] = judgesOf(ledger, rules, required).filter(({ name }) => !ledger.quest?.authors.includes(name));
  return approver ? [approver] : nobody("approver", required);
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
