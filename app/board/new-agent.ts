// "New agent": the viewer's own pull request with one file, so that the team changes only when a person merges it.
import { stringify } from "yaml";
import * as z from "zod";
import { loadTeam } from "../../agents/loader/index.ts";
import { AGENTS_PATH } from "../../agents/loader/source.ts";
import { LIMITS } from "../../core/limits.ts";
import { Permissions, ROLE_NAMES, ROLES } from "../../core/roles.ts";
import type { Rules } from "../../core/rules.ts";
import { agentName } from "../../core/team.ts";
import { fold } from "../../core/text.ts";
import { unless } from "../github/errors.ts";
import { blobId } from "../github/remote.ts";
import { sourceAt } from "../read/source.ts";
import { code, paragraphs, quoted } from "../wording/text.ts";
import { Trouble } from "./trouble.ts";
import type { Place } from "./viewer.ts";

export const NewAgent = z.strictObject({
  name: z.string().max(64).overwrite(agentName).min(1, "needs a letter or a digit"),
  role: z.enum(ROLE_NAMES),
  objective: z.string().trim().min(1, "must say when to use this agent").max(LIMITS.letterChars),
  prompt: z.string().trim().max(LIMITS.reportChars).default(""),
  permissions: Permissions.extend({ edits_files: z.boolean() }).partial().default({}),
});
type NewAgent = z.infer<typeof NewAgent>;

export async function proposeAgent(
  place: Place,
  rules: Rules,
  agent: NewAgent,
): Promise<{ pull: number; url: string }> {
  const { octokit, at, trunk } = place;
  const path = `${AGENTS_PATH}/${agent.name}.yml`;
  const bytes = Buffer.from(fileOf(agent));
  const { entries } = await sourceAt(place, rules.commit);
  const namesake = rules.agents.find(({ name }) => name === agent.name);
  const holder = namesake?.origin === "built-in" ? undefined : namesake?.source;
  const taken = holder ?? entries.find((entry) => fold(entry.path).replace(/\.yaml$/, ".yml") === path)?.path;
  if (taken) throw new Trouble(409, `${taken} already defines ${agent.name}. Choose another name, or edit that file.`);
  if (namesake && namesake.role !== agent.role)
    throw new Trouble(
      409,
      `That would replace the built-in ${namesake.role} agent with one of another role. Choose another name, or the role ${namesake.role}.`,
    );
  await checkFile(place.name, path, bytes);

  // Named for its content, so that a second try finds what the first has done.
  const branch = `questline-agent/${agent.name}-${blobId(bytes).slice(0, 7)}`;
  const [earlier] = (await octokit.rest.pulls.list({ ...at, head: `${at.owner}:${branch}`, state: "open" })).data;
  if (earlier) return { pull: earlier.number, url: earlier.html_url };
  const title = `Add the ${agent.role} agent ${agent.name}`;
  if (!(await unless([404], octokit.rest.git.getRef({ ...at, ref: `heads/${branch}` }))))
    await octokit.rest.git.createRef({ ...at, ref: `refs/heads/${branch}`, sha: rules.commit });
  if (!(await unless([404], octokit.rest.repos.getContent({ ...at, path, ref: branch })))) {
    const content = bytes.toString("base64");
    await octokit.rest.repos.createOrUpdateFileContents({ ...at, branch, path, message: title, content });
  }
  const effect = namesake ? "replaces the built-in agent of that name" : "joins the team";
  const body = paragraphs(`${code(agent.name)} ${effect} when this is merged.`, quoted(agent.objective));
  const { data } = await octokit.rest.pulls.create({ ...at, head: branch, base: trunk?.branch ?? "", title, body });
  return { pull: data.number, url: data.html_url };
}

/** States only what differs from the role, so that the agent follows its role from then on. */
function fileOf({ name, role, objective, prompt, permissions }: NewAgent): string {
  const usual: Record<string, unknown> = { ...ROLES[role].permissions, edits_files: ROLES[role].editsFiles };
  const own = Object.entries(permissions).filter(([key, value]) => value !== usual[key]);
  const more = {
    permissions: own.length > 0 ? Object.fromEntries(own) : undefined,
    system_prompt: prompt || undefined,
  };
  return stringify({ name, role, objective, ...more }, { lineWidth: 0, version: "1.1" });
}

async function checkFile(name: string, path: string, bytes: Buffer): Promise<void> {
  const entries = [{ path, mode: "100644", size: bytes.length }];
  const repository = { name, entries, read: () => Promise.resolve(new Map([[path, bytes]])) };
  const { problems } = await loadTeam({ repository, organisation: null });
  const errors = problems.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Trouble(422, errors.map(({ message }) => message).join(" "));
}
