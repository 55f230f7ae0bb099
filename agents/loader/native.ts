// Reads an agent file of Questline's own.
import * as z from "zod";
import { checkTargets } from "../../core/config-file.ts";
import { Config, Policy } from "../../core/config.ts";
import {
  AGENT_TOOLS,
  DEFAULT_ROLE,
  EDIT_TOOLS,
  ROLE_ALIASES,
  ROLE_NAMES,
  roleNamed,
  ROLES,
  standardTools,
} from "../../core/roles.ts";
import type { Problem } from "../../core/rules.ts";
import { keyword, listOf } from "../../core/schema.ts";
import { readSettings, type Report, suggestion } from "../../core/settings-file.ts";
import { type Agent, agentName, builtInAgent } from "../../core/team.ts";
import { cut, fold, oneLine } from "../../core/text.ts";
import { secretNameProblem } from "../access.ts";
import { targetProblems } from "../adapters/index.ts";
import { inOrder, splitNames, splitTools, toolsNamed } from "./tool-names.ts";

const flag = Policy.shape.sandbox.unwrap().optional();
const DEPTH = "must be a whole number from 0 to 10";
const Text = z.string().trim();
const names = (max: number, split = splitNames): z.ZodType<string[]> =>
  z.preprocess((value) => (typeof value === "string" ? split(value) : value), listOf(Text.min(1).max(100), max));

export const AgentFile = z.strictObject({
  name: Text.optional().describe("What the lead, labels and commands call it; the file's name by default"),
  role: keyword([DEFAULT_ROLE, ...ROLE_NAMES.filter((role) => role !== DEFAULT_ROLE), ...ROLE_ALIASES.keys()])
    .optional()
    .describe("`dev` by default, or the role that the agent is named after"),
  objective: Text.default("").describe("When to use it. The lead chooses by this"),
  system_prompt: Text.default("").describe("Its own instructions, which follow its role's"),
  tools: names(100, splitTools)
    .default([])
    .describe(`Of ${AGENT_TOOLS.join(", ")}; or none. Empty means the role's standard set`),
  permissions: z
    .strictObject({
      can_create_tasks: flag,
      can_assign_tasks: flag,
      can_approve: flag,
      can_create_agents: flag,
      can_manage_own_skills: flag,
      max_subtask_depth: z
        .preprocess(
          (value) => (typeof value === "string" ? Number(value) : value),
          z.int(DEPTH).min(0, DEPTH).max(10, DEPTH),
        )
        .optional(),
      edits_files: flag,
    })
    .default({})
    .describe("Changes to the role's own"),
  targets: Config.shape.targets.describe("What runs it, in order of preference; the config's by default"),
  paths: Config.shape.protected_paths.describe("Globs for the files that it may change; all by default"),
  skills: names(100).default([]).describe("Names of skill folders"),
  secrets: names(50).default([]).describe("Names of repository secrets, which it gets as environment variables"),
  max_parallel: Config.shape.max_parallel.unwrap().optional().describe("How many assignments it works on at once"),
});
type AgentFile = z.infer<typeof AgentFile>;

const SYNONYMS = new Map([
  ["description", "objective"],
  ["prompt", "system_prompt"],
  ["instructions", "system_prompt"],
]);

/** What one file says, before config and policy. Empty `targets` stand for the config's. */
export interface Definition {
  /** Absent when the file defines none, or is broken. */
  agent?: Agent;
  /** The name that it has, or seems meant to have. */
  name: string;
  problems: Problem[];
  report: Report;
}

export const NAMELESS = "The agent's name has no letters or digits. Give it a `name` that has.";

/** The lead is told every agent's, so each is kept short. */
export function objectiveFrom(text: string): string {
  return cut(oneLine(text), 1_000);
}

export function readNative(file: string, stem: string, text: string): Definition {
  const { value, problems, report } = readSettings(file, text, AgentFile, SYNONYMS);
  // A file that is not YAML may still say whose place it was to take.
  const name = agentName(value ? value.name || stem : (/^name *:([^#\n]+)/im.exec(text)?.[1] ?? "").trim() || stem);
  if (value) problems.push(...mistakesIn(value, report), ...(name ? [] : [report("error", ["name"], NAMELESS)]));
  if (!value || problems.length > 0) return { name, problems, report };

  const role = roleNamed(value.role ?? name) ?? DEFAULT_ROLE;
  const { edits_files: statedEdits, ...permissions } = value.permissions;
  const mayEdit = statedEdits ?? ROLES[role].editsFiles;
  const asked = value.tools.length > 0 ? value.tools.flatMap((tool) => toolsNamed(tool) ?? []) : standardTools(mayEdit);
  const asksToEdit = asked.some((tool) => EDIT_TOOLS.includes(tool));
  if (asksToEdit && !mayEdit) {
    const advice = "Remove them, or set `edits_files: true` under `permissions`.";
    problems.push(report("warning", ["tools"], `${name} edits no files, so it gets no edit tools. ${advice}`));
  }
  if (!value.objective && !roleNamed(name)) {
    problems.push(
      report("warning", [], `${name} has no \`objective\`, so the lead cannot tell when to use it. Add one.`),
    );
  }
  const agent: Agent = {
    ...builtInAgent(role, value.targets),
    name,
    objective: objectiveFrom(value.objective) || ROLES[role].description,
    prompt: value.system_prompt,
    tools: inOrder(asked).filter((tool) => mayEdit || !EDIT_TOOLS.includes(tool)),
    permissions: { ...ROLES[role].permissions, ...permissions },
    editsFiles: statedEdits ?? (mayEdit && asksToEdit),
    paths: value.paths,
    skills: [...new Set(value.skills.map(agentName))],
    secrets: [...new Set(value.secrets)],
    maxParallel: value.max_parallel ?? null,
    origin: "repository",
    source: file,
  };
  return { agent, name, problems, report };
}

function mistakesIn({ tools, secrets, paths, targets }: AgentFile, report: Report): Problem[] {
  const each = (key: string, items: string[], check: (item: string) => string | false | undefined): Problem[] =>
    items.flatMap((item, index) => {
      const message = check(item);
      return message ? [report("error", [key, index], message)] : [];
    });
  return [
    ...each("tools", tools, (tool) => {
      const advice = suggestion(fold(tool), AGENT_TOOLS) || ` The tools are: ${AGENT_TOOLS.join(", ")}.`;
      return !toolsNamed(tool) && `Unknown tool \`${tool}\`.${advice}`;
    }),
    // Never repeated, since it may be the value itself.
    ...each("secrets", secrets, (secret) => {
      const problem = secretNameProblem(secret);
      return problem && `No agent can have this secret: ${problem}. List only names, such as \`NPM_TOKEN\`.`;
    }),
    ...each(
      "paths",
      paths,
      (path) => path.startsWith("!") && "`paths` cannot exclude with `!`. List what it may change.",
    ),
    ...checkTargets(targets, targetProblems, report),
  ].slice(0, 10);
}
