// A team's own commands: `.github/questline/commands/NAME/CONTENT.md` defines `/quest NAME`.
import * as z from "zod";
import { Name } from "../../core/config-values.ts";
import { LIMITS } from "../../core/limits.ts";
import { COMMAND_NAMES } from "../../core/names.ts";
import type { Problem, TeamCommand } from "../../core/rules.ts";
import { line } from "../../core/schema.ts";
import { checkSettings, type Report, reporter } from "../../core/settings-file.ts";
import { type Agent, agentName, agentsCalled } from "../../core/team.ts";
import { NOT_UTF8, type ParsedYaml, parseYaml, type YamlMistake } from "../../core/yaml.ts";
import { splitFrontMatter } from "../front-matter.ts";
import { lenientFields, UNCLOSED } from "./fields.ts";
import { type Entry, obstacle, type Place, readAll, textOf } from "./source.ts";

const FILE = /^\.github\/questline\/commands\/([^/]+)\/content\.md$/i;
const NEAR_MISS = /^\.github\/questline\/commands\/(?:([^/]+)\/)?(?!readme\.md$)[^/]+\.md$/i;
const MOST = 100;
const Fields = z.strictObject({ description: line(200).optional(), agent: Name.default("assistant") });

export interface Commands {
  commands: TeamCommand[];
  problems: Problem[];
  /** Of commands that name an agent which the team lacks. They hold only if the whole team is known. */
  unstaffed: Problem[];
}

/** `places` has the repository first. Its command wins, even a broken one, so that no other runs under that name. */
export async function readCommands(places: Place[], agents: Agent[]): Promise<Commands> {
  const found: Commands = { commands: [], problems: [], unstaffed: [] };
  const taken = new Set<string>();
  for (const place of places) {
    const files = listCommands(place, taken, found.problems);
    const bytesOf = await readAll(place, [...files.values()]);
    for (const [name, entry] of files) {
      const source = place.nameOf(entry.path);
      const read = readCommand(source, textOf(bytesOf(entry)));
      if (Array.isArray(read)) {
        found.problems.push(...read);
        continue;
      }
      const { report, ...command } = read;
      const message = `The team has no agent or role \`${command.agent}\`. Name one that it has.`;
      if (agentsCalled(agents, command.agent).length > 0) found.commands.push({ name, ...command, source });
      else found.unstaffed.push(report("error", ["agent"], message));
    }
  }
  return found;
}

/** The files to read, by command. Adds every name that the place defines to `taken`. */
function listCommands(place: Place, taken: Set<string>, problems: Problem[]): Map<string, Entry> {
  const files = new Map<string, Entry>();
  const folders = new Set(place.entries.flatMap(({ path }) => FILE.exec(path)?.[1] ?? []));
  const own = new Set<string>();
  const objection = (name: string, entry: Entry): string | undefined => {
    if (!name) return "The folder's name has no letters or digits. Rename it.";
    if (COMMAND_NAMES.some((known) => known === name)) return `\`/quest ${name}\` is built in. Rename the folder.`;
    if (own.has(name)) return `Another file defines \`/quest ${name}\` too, so this one is not used. Keep one.`;
    return own.size < MOST ? obstacle(entry, LIMITS.configBytes) : `A team has at most ${MOST} commands. Remove some.`;
  };
  for (const entry of place.entries) {
    const report = reporter(place.nameOf(entry.path));
    const folder = FILE.exec(entry.path)?.[1];
    if (folder === undefined) {
      const miss = NEAR_MISS.exec(entry.path);
      if (miss && !folders.has(miss[1] ?? "")) {
        problems.push(report("warning", [], "This file is not read. Name it NAME/CONTENT.md."));
      }
      continue;
    }
    const name = agentName(folder);
    const reason = objection(name, entry);
    if (reason) problems.push(report("error", [], reason));
    else if (!taken.has(name)) files.set(name, entry);
    own.add(name);
    taken.add(name);
  }
  return files;
}

function readCommand(
  file: string,
  typed: string,
): (Pick<TeamCommand, "description" | "agent" | "prompt"> & { report: Report }) | Problem[] {
  const refuse = (message: string): Problem[] => [reporter(file)("error", [], message)];
  const text = typed.replace(/\r\n?/g, "\n");
  if (text.includes("\0")) return refuse(NOT_UTF8);
  const parts = splitFrontMatter(text);
  if (!parts && text.trimStart().startsWith("---")) return refuse(UNCLOSED);
  const { value, problems, report } = checkSettings(file, frontMatter(parts?.fields ?? ""), Fields);
  if (!value) return problems;
  const prompt = (parts?.body ?? text).trim();
  if (!prompt) return refuse("The file has no instructions. Write what the agent is to do.");
  return { description: value.description ?? "", agent: value.agent, prompt, report };
}

function frontMatter(text: string): ParsedYaml | YamlMistake {
  const strict = parseYaml(text);
  if ("value" in strict) return strict;
  const fields = lenientFields(text, Object.keys(Fields.shape));
  return "values" in fields ? { value: Object.fromEntries(fields.values), lineOf: fields.lineOf } : fields;
}
