import { loadTeam, type Source } from "../../../agents/loader/index.ts";

export const CONFIG = ".github/questline.yml";
export const AGENTS = ".github/questline/agents";

/** A text that starts with `-> ` is a link. */
export function source(name: string, files: Record<string, string>): Source & { reads: string[][] } {
  const reads: string[][] = [];
  const entries = Object.entries(files).map(([path, text]) => ({
    path,
    mode: text.startsWith("-> ") ? "120000" : "100644",
    size: Buffer.byteLength(text),
  }));
  const read = async (paths: string[]) => {
    reads.push(paths);
    return new Map(paths.map((path) => [path, Buffer.from(files[path] ?? "")]));
  };
  return { name, entries, read, reads };
}

export async function load(files: Record<string, string>, org?: Record<string, string>, others: Source[] = []) {
  const team = await loadTeam({
    repository: source("acme/app", files),
    organisation: org ? source("acme/.github", org) : null,
    open: async (name) => others.find((other) => other.name === name) ?? null,
  });
  const said = team.problems.map(({ file, line, severity, message }) => `${file}:${line} ${severity} ${message}`);
  return { ...team, said, agent: (name: string) => team.agents.find((agent) => agent.name === name) };
}
