// A team's own commands: `.github/questline/commands/NAME/CONTENT.md` defines `/quest NAME`.
import * as z from "zod";
import { Name } from "../../core/config-values.ts";
import { LIMITS } from "../../core/limits.ts";
import { COMMAND_NAMES } from "../../core/names.ts";
import type { Problem, TeamCommand } from "../../core/rules.ts";
import { line } from "../../core/schema.ts";
import { readSettings } from "../../core/settings-file.ts";
import { type Agent, agentName, agentsCalled } from "../../core/team.ts";
import { splitFrontMatter } from "../front-matter.ts";
import { obstacle, type Place, readAll, textOf } from "./source.ts";

const FILE = /^\.github\/questline\/commands\/([^/]+)\/content\.md$/i;
const MOST = 100;
const Fields = z.strictObject({ description: line(200).optional(), agent: Name.default("assistant") });

/** `places` has the repository first, and its command wins. */
export async function readCommands(places: Place[], agents: Agent[], problems: Problem[]): Promise<TeamCommand[]> {
  const commands = new Map<string, TeamCommand>();
  for (const place of places) {
    const refuse = (path: string, message: string): false => {
      problems.push({ file: place.nameOf(path), line: 1, severity: "error", message });
      return false;
    };
    const nameOf = (path: string): string => agentName(FILE.exec(path)?.[1] ?? "");
    const entries = place.entries
      .filter(({ path }) => /^\.github\/questline\/commands\/([^/]+\.md$|[^/]+\/content\.md$)/i.test(path))
      .filter((entry, index) => {
        const { path } = entry;
        const name = nameOf(path);
        if (!name)
          return /readme\.md$/i.test(path) ? false : refuse(path, "This file is not read. Name it NAME/CONTENT.md.");
        if ((COMMAND_NAMES as readonly string[]).includes(name))
          return refuse(path, `\`/quest ${name}\` is built in. Rename the folder.`);
        const reason =
          index < MOST ? obstacle(entry, LIMITS.configBytes) : `A team has at most ${MOST} commands. Remove some.`;
        return reason ? refuse(path, reason) : !commands.has(name);
      });
    const bytesOf = await readAll(place, entries);
    for (const entry of entries) {
      const source = place.nameOf(entry.path);
      const text = textOf(bytesOf(entry));
      const { fields = "", body = text } = splitFrontMatter(text) ?? {};
      const { value, problems: found, report } = readSettings(source, fields, Fields);
      problems.push(...found);
      if (!value) continue;
      const prompt = body.replace(/\r\n?/g, "\n").trim();
      const { agent, description = "" } = value;
      if (!prompt) refuse(entry.path, "The file is empty. Write what the agent is to do.");
      else if (agentsCalled(agents, agent).length === 0)
        problems.push(report("error", ["agent"], `The team has no agent or role \`${agent}\`. Name one that it has.`));
      else commands.set(nameOf(entry.path), { name: nameOf(entry.path), description, agent, prompt, source });
    }
  }
  return [...commands.values()];
}
