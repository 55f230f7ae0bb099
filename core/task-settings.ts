// The task layer: what a fenced `questline` block in an issue asks for, and how much of it the issue gets.
import { type Measure, type Target, TaskSettings } from "./config.ts";
import { LIMITS } from "./limits.ts";
import { targetsWithin } from "./policy.ts";
import type { Problem, Team } from "./rules.ts";
import { readSettings } from "./settings-file.ts";
import { ADD_ONS, OWN } from "./target.ts";
import type { Agent } from "./team.ts";

const FILE = "issue";
const FENCE = /^([ \t]*)(`{3,}|~{3,})(.*)$/s;
/** It becomes an argument of a CLI, so it must not look like an option. */
const MODEL = /^\w[\w .:/@+[\]-]{0,99}$/;

/** Lines are counted from 0, and `end` is that of the closing fence. */
interface Block {
  start: number;
  end: number;
  indent: number;
}

export function readTaskSettings(body: string): { settings: TaskSettings; body: string } | { problems: Problem[] } {
  const lines = body.split(/\r\n?|\n/);
  const [block, second] = blocksIn(lines);
  if (!block) return { settings: TaskSettings.parse({}), body };
  const refuse = (index: number, message: string): { problems: Problem[] } => ({
    problems: [{ file: FILE, line: index + 1, severity: "error", message }],
  });
  if (second) return refuse(second.start, "This is a second `questline` block. Put all the settings in one.");

  const margin = new RegExp(`^[ \\t]{0,${block.indent}}`);
  const text = lines.slice(block.start + 1, block.end).map((line) => line.replace(margin, ""));
  if (text.join("\n").length > LIMITS.configBytes) {
    return refuse(block.start, `The block is larger than ${LIMITS.configBytes / 1024} KiB. Shorten it.`);
  }
  const { value: settings, problems, report } = readSettings(FILE, text.join("\n"), TaskSettings);
  for (const [index, { model }] of settings?.targets.entries() ?? []) {
    if (!model || MODEL.test(model)) continue;
    problems.push(report("error", ["targets", index, "model"], "`model` must be a model's name, such as `opus`."));
  }
  if (!settings || problems.length > 0) {
    return { problems: problems.map((problem) => ({ ...problem, line: problem.line + block.start + 1 })) };
  }
  return { settings, body: [...lines.slice(0, block.start), ...lines.slice(block.end + 1)].join("\n").trim() };
}

/** One pass over the lines, since a Markdown parser is slow on hostile text. A quoted or fenced example is no block. */
function blocksIn(lines: string[]): Block[] {
  const blocks: Block[] = [];
  let open: { fence: string; block: Block } | undefined;
  let isInComment = false;
  for (const [index, line] of lines.entries()) {
    if (!open && (isInComment || line.trimStart().startsWith("<!--"))) {
      isInComment = !line.includes("-->");
      continue;
    }
    const [, indent = "", fence, rest = ""] = FENCE.exec(line) ?? [];
    if (!fence) continue;
    if (open) {
      if (!fence.startsWith(open.fence) || rest.trim() || indent.length > open.block.indent + 3) continue;
      open.block.end = index;
      open = undefined;
    } else if (!(fence.startsWith("`") && rest.includes("`"))) {
      open = { fence, block: { start: index, end: lines.length, indent: indent.length } };
      if (/^questline(\s|$)/i.test(rest.trim())) blocks.push(open.block);
    }
  }
  return blocks;
}

/** The issue chooses among the agent's targets and orders them. The program is always the agent's own. */
export function targetsForTask(agent: Agent, settings: TaskSettings, { policies }: Team): Target[] {
  const own = settings.policy ? [settings.policy] : [];
  if (settings.targets.length === 0)
    return settings.policy ? targetsWithin(agent.targets, [...policies, ...own]) : agent.targets;
  const chosen = settings.targets.flatMap(({ cli, provider, model }): Target[] => {
    const ofCli = agent.targets.filter((target) => target.cli === cli).flatMap((target) => through(target, provider));
    if (!model) return ofCli;
    const exact = ofCli.filter((target) => target.model === model);
    // A tier was stated for the model that it stood beside.
    return exact.length > 0 ? exact : ofCli.map(({ cost_tier: _tier, ...target }) => ({ ...target, model }));
  });
  const distinct = new Map(chosen.map((target) => [JSON.stringify(target), target]));
  // The issue has stated its order, and is the nearest layer.
  const bounds = policies.map(({ preferred: _preferred, ...policy }) => policy);
  return targetsWithin([...distinct.values()], [...bounds, ...own]);
}

/** The target with only those of the asked providers that it has. */
function through(target: Target, asked: string[] = []): Target[] {
  if (asked.length === 0) return [target];
  const has = target.provider ?? (target.argv ? [OWN] : [OWN, ADD_ONS]);
  const provider = asked.filter((name) => has.includes(name) || (name !== OWN && has.includes(ADD_ONS)));
  // Its model and tier were stated for the providers that it names.
  const { model: _model, cost_tier: _tier, ...bare } = target;
  return provider.length > 0 ? [{ ...(provider.every((name) => has.includes(name)) ? target : bare), provider }] : [];
}

/** An issue may lower the repository's budget, and raise it only as far as a policy states. */
export function budgetForTask(
  { budget }: TaskSettings,
  { config, policies }: Team,
  measure: Measure = "agent_runs",
): number {
  const stated = policies.flatMap((policy) => policy.budget?.[measure] ?? []);
  const most = stated.length > 0 ? Math.min(...stated) : config.budget[measure];
  return Math.min(budget[measure] ?? config.budget[measure], most);
}
