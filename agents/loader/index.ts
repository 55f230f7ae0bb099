// Loads a team from a repository's files and its organisation's. This is also the package's export for programs.
import { approverIn, DEFAULT_CONFIG } from "../../core/config.ts";
import { combine, type Layer, policiesOf, type Setting } from "../../core/layers.ts";
import { CONFIG_PATH } from "../../core/names.ts";
import type { Problem, Team } from "../../core/rules.ts";
import { reporter } from "../../core/settings-file.ts";
import { fold } from "../../core/text.ts";
import { DEFAULT_TARGETS } from "../adapters/index.ts";
import { type Listing, listAgentFiles, readAgentFiles, readEnabled } from "./agent-files.ts";
import { readCommands } from "./commands.ts";
import { readConfigs } from "./configs.ts";
import { referenceProblems } from "./references.ts";
import { rosterOf, withoutPinned } from "./roster.ts";
import { readSkills } from "./skills.ts";
import { placeOf, type Source } from "./source.ts";

export type { Config, Policy, Target } from "../../core/config.ts";
export type { Origin, Setting } from "../../core/layers.ts";
export type { Permissions, Role } from "../../core/roles.ts";
export type { Problem, Team } from "../../core/rules.ts";
export type { Agent, Skill } from "../../core/team.ts";
export { directorySource } from "./directory.ts";
export { isTeamFile, type Source, TEAM_FOLDERS } from "./source.ts";
export { withRole } from "./with-role.ts";

export interface LoadOptions {
  repository: Source;
  /** The owner's `.github` repository: null when there is none, and an error when it could not be read. */
  organisation?: Source | null | Error;
  /** Gives a repository that `_extends` names, or null. What it throws is thrown on, as a passing failure. */
  open?: (fullName: string) => Promise<Source | null>;
  /** What cannot be opened is then only a warning. */
  offline?: boolean;
}

export interface LoadedTeam extends Team {
  /** Each effective value of the config, and where it came from. */
  layers: Setting[];
}

export async function loadTeam(options: LoadOptions): Promise<LoadedTeam> {
  const { organisation: given = null, open = async () => null, offline } = options;
  const repository = placeOf(options.repository, true);
  // In the `.github` repository itself, the two layers are the same files.
  const isSeparate = given && !(given instanceof Error) && fold(given.name) !== fold(options.repository.name);
  const organisation = isSeparate ? placeOf(given, false) : null;

  const configs = await readConfigs({ repository, organisation, open, offline });
  const { layers } = configs;
  const { config, settings, problems: clamped } = combine(layers, DEFAULT_TARGETS);
  const problems: Problem[] = [];
  const policies = policiesOf(layers);
  const own = listAgentFiles(repository);
  // A judge that the organisation's policy names would be no bound if a repository could redefine it.
  const pinned = policiesOf(layers.filter(({ name }) => name === "organisation")).flatMap(
    ({ gate }) => gate?.require?.map(approverIn) ?? [],
  );
  const enabled = [...config.enabled_agents, ...pinned];
  const shared = organisation && enabled.length > 0 ? listAgentFiles(organisation) : null;
  const [ours, theirs] = await Promise.all([
    readAgentFiles(repository, own.files),
    organisation && shared ? readEnabled(organisation, shared.files, enabled) : [],
  ]);
  const readings = [...withoutPinned(ours, theirs, pinned, problems), ...theirs];
  const members = rosterOf(readings, config, policies, problems, clamped);
  const places = organisation ? [repository, organisation] : [repository];
  const skills = await readSkills(members, places, problems);
  const agents = members.map(({ agent }) => agent);
  const { commands, unstaffed, problems: ofCommands } = await readCommands(places, agents);

  const listed = (key: keyof Omit<Listing, "files">): Problem[] => [...own[key], ...(shared?.[key] ?? [])];
  const blockers = [
    ...(given instanceof Error ? [unreadable(options.repository, given)] : []),
    ...configs.problems.filter(({ severity }) => severity === "error"),
    ...listed("blockers"),
  ];
  const isPartial = Boolean(offline) && !organisation;
  problems.push(...ofCommands);
  // With a layer missing, these would blame files that are sound.
  if (blockers.length === 0) {
    problems.unshift(...clamped);
    problems.push(...referenceProblems(layers, config, agents, readings, isPartial));
    if (!isPartial || config.enabled_agents.length === 0) problems.push(...unstaffed);
  }
  const all = [...new Set([...blockers, ...configs.problems, ...listed("problems"), ...problems])];
  const fallback = { ...DEFAULT_CONFIG, targets: DEFAULT_TARGETS, label: configs.label ?? DEFAULT_CONFIG.label };
  return {
    config: blockers.length > 0 ? fallback : config,
    policies,
    agents,
    skills,
    commands,
    knowledge: { organisation: knowledgeOf(layers, "organisation"), repository: knowledgeOf(layers, "repository") },
    // Errors first, since a check run shows only so many.
    problems: all.sort((a, b) => Number(a.severity === "warning") - Number(b.severity === "warning")),
    blockers,
    layers: blockers.length > 0 ? [] : settings,
  };
}

function unreadable({ name }: Source, { message }: Error): Problem {
  const advice = "Its policy may apply here, so install the App on that repository too.";
  const report = reporter(`${name.split("/")[0]}/.github:${CONFIG_PATH}`);
  return report("error", [], `The organisation's config cannot be read: ${message.replace(/\.$/, "")}. ${advice}`);
}

function knowledgeOf(layers: Layer[], name: Layer["name"]): string {
  return layers.flatMap((layer) => (layer.name === name && layer.value.knowledge) || []).join("\n\n");
}
