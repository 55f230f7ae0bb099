// `questline config`: each effective value, and the layer that it came from.
import type { Origin } from "../agents/loader/index.ts";
import { printable } from "./terminal.ts";
import { problemLine, teamIn, type TeamOptions } from "./validate.ts";

export async function config(directory: string, options: TeamOptions): Promise<void> {
  const { layers: settings, policies, knowledge, problems, blockers } = await teamIn(directory, options);
  if (options.json) return console.log(JSON.stringify({ settings, policies, knowledge, problems }));
  for (const problem of problems) console.error(problemLine(problem));
  if (blockers.length > 0) return console.error("No value is in effect until the config's errors are fixed.");
  const rows = settings.map(({ key, value, from }) => row(key, value, from.map(named).join(" + ")));
  for (const [layer, text] of Object.entries(knowledge)) if (text) rows.push(row("knowledge", text, layer));
  console.log(rows.join("\n"));
}

function row(key: string, value: unknown, origin: string): string {
  return printable(`${`${key}: ${JSON.stringify(value)}`.padEnd(40)} # ${origin}`);
}

function named({ layer, file, line }: Origin): string {
  return file ? `${layer} (${file}:${line})` : layer;
}
