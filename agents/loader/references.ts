// Checks the names of agents and roles that a config uses against the team that it ends up with.
import { approverIn, type Requirement } from "../../core/config.ts";
import type { Config } from "../../core/config.ts";
import type { Layer } from "../../core/layers.ts";
import { roleNamed } from "../../core/roles.ts";
import type { Problem } from "../../core/rules.ts";
import { suggestion, valueAt } from "../../core/settings-file.ts";
import { type Agent, agentName, agentsCalled, agentsOf, approversFor } from "../../core/team.ts";
import type { AgentReading } from "./agent-files.ts";

/** `isPartial` means that the organisation's agents were not at hand, so one of them may be what a name means. */
export function referenceProblems(
  layers: Layer[],
  config: Config,
  agents: Agent[],
  readings: AgentReading[],
  isPartial: boolean,
): Problem[] {
  const names = agents.map(({ name }) => name);
  const defined = new Set(readings.flatMap(({ name, entry }) => [name, agentName(entry.stem)]));
  const mayBeElsewhere = isPartial && config.enabled_agents.length > 0;
  const problems: Problem[] = [];
  const each = (path: string[], layer: Layer, check: (name: string) => [Problem["severity"], string] | false): void => {
    if (valueAt(layer.stated, path) === undefined) return;
    for (const [index, entry] of (valueAt(layer.value, path) as Requirement[]).entries()) {
      const found = check(typeof entry === "string" ? entry : approverIn(entry));
      if (found) problems.push(layer.report(found[0], [...path, index], found[1]));
    }
  };
  const unmet = (name: string): [Problem["severity"], string] | false => {
    if (name === "security" || approversFor(agents, name).length > 0) return false;
    const isKnown = agentsCalled(agents, name).length > 0;
    const advice = isKnown
      ? " Set `can_approve: true` under `permissions` in its agent file."
      : suggestion(name, names) || " Define that agent, or list it in `enabled_agents`.";
    return [mayBeElsewhere ? "warning" : "error", `The gate requires ${name}, for whom nobody can approve.${advice}`];
  };
  for (const layer of layers) {
    each(["gate", "require"], layer, unmet);
    each(["policy", "gate", "require"], layer, unmet);
    for (const server of Object.keys(layer.name === "repository" && !mayBeElsewhere ? layer.value.mcp_servers : {})) {
      each(["mcp_servers", server, "agents"], layer, (name) => {
        const isKnown = name === "*" || roleNamed(name) || names.includes(agentName(name));
        return (
          !isKnown && ["warning", `No agent or role is called ${name}.${suggestion(name, names) || " Remove it."}`]
        );
      });
    }
  }
  const enabling = layers.findLast(({ stated }) => valueAt(stated, ["enabled_agents"]) !== undefined);
  if (enabling && !isPartial) {
    each(["enabled_agents"], enabling, (name) => {
      const message = `There is no agent ${name} to turn on. Check the name against the organisation's .github/questline/agents, or your personal agents.`;
      return name !== "*" && !defined.has(agentName(name)) && ["warning", message];
    });
  }
  // Security is required whether or not a file says so, so the fault is with the agent's file.
  if (approversFor(agents, "security").length === 0) {
    const { report } = readings.find(({ name }) => name === agentsOf(agents, "security")[0]?.name) ?? {};
    const message = "The gate requires security, for whom nobody can approve. Remove `can_approve: false`.";
    if (report) problems.push(report("error", ["permissions", "can_approve"], message));
  }
  return problems;
}
