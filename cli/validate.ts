// `questline validate`: what the hub would make of a directory's config and agent files.
import { statSync } from "node:fs";
import { directorySource, type LoadedTeam, loadTeam, type Problem, type Source } from "../agents/loader/index.ts";
import { count } from "../core/text.ts";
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
    const team = await loadTeam({ repository: sourceAt(directory), organisation, offline: true });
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

export function problemLine({ file, line, severity, message }: Problem): string {
  return printable(`${file}:${line}: ${severity}: ${message}`.replaceAll("\n", " "));
}

export async function validate(directory: string, options: TeamOptions): Promise<void> {
  const { agents, problems } = await teamIn(directory, options);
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
  console.log(
    [...problems.map(problemLine), `${count(agents.length, "agent")} (${builtIn} built in), ${totals}.`].join("\n"),
  );
}
