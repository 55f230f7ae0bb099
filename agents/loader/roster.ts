// Decides which definition holds each name, and brings every agent within the config and its policies.
import type { Config, Policy } from "../../core/config.ts";
import { allowedTargets } from "../../core/layers.ts";
import { type Role, ROLE_NAMES, roleNamed, WEB_TOOLS } from "../../core/roles.ts";
import type { Problem } from "../../core/rules.ts";
import type { Report } from "../../core/settings-file.ts";
import { type Agent, agentName, builtInAgent } from "../../core/team.ts";
import type { AgentReading } from "./agent-files.ts";

export interface Member {
  agent: Agent;
  /** Absent for an agent that no sound file defines. */
  report?: Report;
}

/** `readings` has the repository's first. `clamped` gets the problems that turn on the config. */
export function rosterOf(
  readings: AgentReading[],
  config: Config,
  policies: Policy[],
  problems: Problem[],
  clamped: Problem[],
): Member[] {
  for (const reading of readings) problems.push(...reading.problems);
  const holders = holdersOf(readings, problems);
  const members = new Map<string, Member>();
  for (const role of ROLE_NAMES) members.set(role, { agent: builtInAgent(role, config.targets) });
  for (const [name, { agent, report, place, entry }] of holders) {
    const own = place.isRepository ? "repository" : "organisation";
    const origin = entry.format === "native" ? own : "imported";
    const role = ROLE_NAMES.find((known) => known === name);
    if (agent) {
      members.set(name, { agent: bounded({ ...agent, name, origin }, config, policies, report, clamped), report });
    } else if (role) {
      // The file may have narrowed the built-in agent, which therefore cannot stand in. Without targets, nothing runs.
      members.set(name, { agent: { ...builtInAgent(role, []), tools: [], origin, source: place.nameOf(entry.path) } });
      problems.push(report("warning", [], `Work for ${name} stops until this file is fixed or removed.`));
    }
  }
  const roles = new Set<Role>([...members.values()].map(({ agent }) => agent.role));
  for (const role of ROLE_NAMES.filter((each) => !roles.has(each))) {
    let name = `default-${role}`;
    while (members.has(name)) name = `default-${name}`;
    members.set(name, { agent: { ...builtInAgent(role, config.targets), name } });
  }
  return [...members.values()];
}

/** The repository's definitions, less those that would displace an organisation's agent that `pinned` names. */
export function withoutPinned(
  ours: AgentReading[],
  theirs: AgentReading[],
  pinned: string[],
  problems: Problem[],
): AgentReading[] {
  const names = new Set(pinned.map(agentName));
  const fixed = new Set(theirs.map(({ name }) => name).filter((name) => names.has(name)));
  return ours.filter(({ name, entry, report }) => {
    if (entry.format !== "native" || !fixed.has(name)) return true;
    const message = `The organisation's policy requires its own ${name}, so this file is not used. Rename it.`;
    problems.push(report("warning", ["name"], message));
    return false;
  });
}

/** A broken native file holds its name too, so that no other definition takes effect in its place. */
function holdersOf(readings: AgentReading[], problems: Problem[]): Map<string, AgentReading> {
  const holders = new Map<string, AgentReading>();
  const twice = (severity: Problem["severity"], name: string, reading: AgentReading, first: AgentReading): void => {
    const message = `${first.place.nameOf(first.entry.path)} defines ${name} too, so this file is not used. Rename one.`;
    problems.push(reading.report(severity, ["name"], message));
  };
  for (const reading of readings.filter(({ entry }) => entry.format === "native")) {
    const first = holders.get(reading.name);
    if (!first) holders.set(reading.name, reading);
    else if (first.place === reading.place) {
      twice("error", reading.name, reading, first);
      // Either of the two could be the one that narrows the built-in agent.
      if (roleNamed(reading.name) === reading.name) holders.set(reading.name, { ...first, agent: undefined });
    }
  }
  for (const reading of readings.filter(({ entry, agent }) => entry.format !== "native" && agent)) {
    const isOutranked = (holder: AgentReading): boolean => reading.place.isRepository && !holder.place.isRepository;
    const rival = holders.get(reading.name);
    const isReserved = roleNamed(reading.name) ?? (rival && isOutranked(rival) && mayJudge(rival.agent));
    const name = isReserved ? agentName(`imported-${reading.name}`) : reading.name;
    const first = holders.get(name);
    if (!first || (isOutranked(first) && !mayJudge(first.agent))) {
      holders.set(name, reading);
      const message = `An imported file cannot replace ${reading.name}, so this agent is called ${name}. Rename it to choose.`;
      if (isReserved) problems.push(reading.report("warning", ["name"], message));
    } else if (first.entry.format !== "native" && first.place === reading.place) twice("warning", name, reading, first);
  }
  return holders;
}

function mayJudge(agent: Agent | undefined): boolean {
  return !agent || agent.permissions.can_approve || agent.role === "reviewer";
}

function bounded(agent: Agent, config: Config, policies: Policy[], report: Report, problems: Problem[]): Agent {
  const tools = agent.tools.filter((tool) => config.network.web || !WEB_TOOLS.includes(tool));
  if (tools.length < agent.tools.length) {
    const message = `\`network.web\` is off in the config or its policy, so ${agent.name} gets no web tools. Remove them.`;
    problems.push(report("warning", ["tools"], message));
  }
  const targets = agent.targets.length > 0 ? allowedTargets(agent.targets, policies, report, problems) : config.targets;
  return { ...agent, tools, targets };
}
