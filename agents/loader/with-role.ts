// The file that `/quest role` commits.
import { isMap, isNode, parseDocument, stringify } from "yaml";
import { EDIT_TOOLS, type Permissions, type Role, ROLES } from "../../core/roles.ts";
import type { Agent } from "../../core/team.ts";
import { keyName } from "../../core/yaml.ts";
import { AGENTS_PATH } from "./source.ts";

/** `text` is the agent's own file, when its origin is `repository`. */
export function withRole(agent: Agent, role: Role, text: string | undefined): { path: string; text: string } {
  if (agent.origin !== "repository") return { path: `${AGENTS_PATH}/${agent.name}.yml`, text: override(agent, role) };
  if (text === undefined) throw new Error(`Changing the role of ${agent.name} needs the text of ${agent.source}.`);
  return { path: agent.source, text: edited(text, role) };
}

/** Splices the text, since printing the document again would change its layout. */
function edited(text: string, role: Role): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const splice = (start: number, end: number, added: string): string => text.slice(0, start) + added + text.slice(end);
  const map = parseDocument(text, { uniqueKeys: false }).contents;
  if (!isMap(map)) return `${text}${/(^|\n)$/.test(text) ? "" : newline}role: ${role}${newline}`;

  const value = map.items.find(({ key }) => keyName(key) === "role")?.value;
  if (isNode(value)) {
    const [start, end] = value.range;
    const old = text.slice(start, end);
    if (old) return splice(start, start + old.trimEnd().length, role);
    return splice(start, end, `${text[start - 1] === ":" ? " " : ""}${role}${text[end] === "#" ? " " : ""}`);
  }
  const [start] = map.range;
  if (map.flow) return splice(start + 1, start + 1, `"role": "${role}", `);
  const indent = text.slice(text.lastIndexOf("\n", start) + 1, start).replace(/[^ ]/g, "");
  return splice(start, start, `role: ${role}${newline}${indent}`);
}

/** States all that sets the agent apart from its old role, so that only the role changes. */
function override(agent: Agent, role: Role): string {
  const { name, origin, paths, skills, secrets } = agent;
  if (origin === "built-in") return stringify({ name, role, objective: ROLES[role].description });
  const old = ROLES[agent.role];
  const permissions: Record<string, boolean | number> = Object.fromEntries(
    Object.entries(agent.permissions).filter(([key, value]) => value !== old.permissions[key as keyof Permissions]),
  );
  const tools = agent.tools.filter((tool) => ROLES[role].editsFiles || !EDIT_TOOLS.includes(tool));
  const lists = { targets: origin === "organisation" ? agent.targets : [], paths, skills, secrets };
  const file = {
    name,
    role,
    objective: agent.objective,
    tools: tools.length > 0 ? tools : ["none"],
    ...(Object.keys(permissions).length > 0 && { permissions }),
    ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)),
    ...(agent.maxParallel !== null && { max_parallel: agent.maxParallel }),
    ...(agent.prompt && { system_prompt: agent.prompt }),
  };
  return stringify(file, { lineWidth: 0 });
}
