// `questline validate`: what the hub would make of a directory's config and agent files.
import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { directorySource, type LoadedTeam, loadTeam, type Problem, type Source } from "../agents/loader/index.ts";
import { CONFIG_PATH, WORKFLOW_PATH } from "../core/names.ts";
import { count } from "../core/text.ts";
import { strandedProblems } from "./stranded.ts";
import { printable } from "./terminal.ts";
import { UserError } from "./user-error.ts";

export interface TeamOptions {
  org?: string;
  json?: boolean;
}

/** Sets the exit code to 1 when the team has an error. */
export async function teamIn(directory: string, { org }: TeamOptions): Promise<LoadedTeam> {
  try {
    const organisation = org === undefined ? null : sourceAt(org, "OWNER/.github");
    const repository = sourceAt(directory);
    if (repository.entries.length === 0) console.error(noFilesIn(resolve(directory)));
    if (org !== undefined && organisation?.entries.length === 0) console.error(noFilesIn(resolve(org)));
    const team = await loadTeam({ repository, organisation, offline: true });
    if (team.problems.some(({ severity }) => severity === "error")) process.exitCode = 1;
    return team;
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UserError(`A file cannot be read (${printable(error.message)}). Check its path and permissions.`);
  }
}

function sourceAt(directory: string, name?: string): Source {
  if (statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return directorySource(directory, name);
  throw new UserError(`${printable(directory)} is not a directory. Give the root of a repository.`);
}

function noFilesIn(directory: string): string {
  const folders = [directory];
  for (let at = directory; dirname(at) !== at; at = dirname(at)) folders.push(dirname(at));
  const holding = (name: string): string | undefined => folders.find((folder) => existsSync(join(folder, name)));
  const root = holding(".git") ?? holding(".github");
  const advice =
    root && directorySource(root).entries.length > 0
      ? `The repository's root has some: run this in ${root}.`
      : `The config goes in ${CONFIG_PATH}, and is optional.`;
  return printable(`Found no Questline files in ${directory}. ${advice}`);
}

export function problemLine({ file, line, severity, message }: Problem): string {
  return printable(`${file}:${line}: ${severity}: ${message}`.replaceAll("\n", " "));
}

/** A broken file's settings are missing from the team, and would make sound targets or a sound workflow look wrong. */
async function laterProblems(root: string, team: LoadedTeam): Promise<Problem[]> {
  if (team.problems.some(({ severity }) => severity === "error")) return [];
  const behind = existsSync(join(root, WORKFLOW_PATH))
    ? await (await import("./init/behind.ts")).workflowProblems(root, team)
    : [];
  return [...strandedProblems(team), ...behind];
}

export async function validate(directory: string, options: TeamOptions): Promise<void> {
  const team = await teamIn(directory, options);
  const { agents, commands } = team;
  const problems = [...team.problems, ...(await laterProblems(directory, team))];
  if (options.json) {
    const shown = agents.map(({ name, role, tools, permissions, source }) => ({
      name,
      role,
      tools,
      permissions,
      source,
    }));
    return console.log(JSON.stringify({ agents: shown, problems }));
  }
  const errors = problems.filter(({ severity }) => severity === "error").length;
  const builtIn = agents.filter(({ origin }) => origin === "built-in").length;
  const totals = `${count(errors, "error")}, ${count(problems.length - errors, "warning")}`;
  const names = commands.map(({ name }) => `/quest ${name}`).join(", ");
  const own = names && `${count(commands.length, "command")} (${names}), `;
  const summary = `${count(agents.length, "agent")} (${builtIn} built in), ${own}${totals}.`;
  console.log([...problems.map(problemLine), summary].join("\n"));
}
