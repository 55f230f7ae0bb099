// Reads the agent files of Claude Code, Copilot and Kader as specialists. None gets more here than it had there.
import { type AgentTool, EDIT_TOOLS, standardTools } from "../../core/roles.ts";
import type { Problem } from "../../core/rules.ts";
import { type Report, reporter } from "../../core/settings-file.ts";
import { type Agent, agentName, builtInAgent } from "../../core/team.ts";
import { fold } from "../../core/text.ts";
import { isMapping, NOT_UTF8 } from "../../core/yaml.ts";
import { splitFrontMatter } from "../front-matter.ts";
import { type Fields, lenientFields, strictFields, UNCLOSED } from "./fields.ts";
import { type Definition, NAMELESS, objectiveFrom } from "./native.ts";
import { inOrder, splitNames, splitTools, toolsBannedBy, toolsNamed } from "./tool-names.ts";

export type Format = "claude" | "copilot" | "kader";

const IGNORED = {
  hooks: "Questline never runs an agent's hooks, so any limit that they enforce does not hold. Narrow `tools` instead.",
  mcpservers: "An imported file starts no MCP server. Grant it under `mcp_servers` in the config.",
};

export function readImported(file: string, stem: string, typed: string, format: Format): Definition {
  const text = typed.replace(/\r\n?/g, "\n");
  const skip = (severity: Problem["severity"], message: string, line = 1): Definition => {
    const report = reporter(file, () => line);
    return { name: agentName(stem), problems: [report(severity, [], message)], report };
  };
  if (text.includes("\0")) return skip("error", NOT_UTF8);
  if (!text.trim()) return skip("warning", "The file is empty, so it defines no agent. Fill it in or remove it.");
  const parts = format === "kader" ? { fields: text, body: "" } : splitFrontMatter(text);
  if (!parts && text.trimStart().startsWith("---")) {
    return skip("error", UNCLOSED);
  }
  // Copilot alone needs none, but fields outside it were meant to count.
  if (!parts && (format === "claude" || /^tools:/im.test(text))) {
    return skip("warning", "The file has no front matter, so it defines no agent. Start it with a line of `---`.");
  }
  const fields = (format === "kader" ? strictFields : lenientFields)(parts?.fields ?? "");
  if ("message" in fields) return skip("error", fields.message, fields.line);

  const report = reporter(file, fields.lineOf);
  const textAt = (key: string): string => {
    const value = fields.values.get(key);
    return typeof value === "string" ? value.trim() : "";
  };
  const name = agentName(textAt("name")) || agentName(stem);
  if (!name) return skip("error", NAMELESS);
  const problems = Object.entries(IGNORED)
    .filter(([key]) => fields.values.get(key))
    .map(([key, message]) => report("warning", [key], message));
  const tools = toolsOf(fields, format, report, problems);
  const prompt = format === "kader" ? textAt("systemprompt") : (parts?.body ?? text).trim();
  const standard = builtInAgent("specialist", []);
  const objective = textAt("objective") || textAt("description") || /^[^#\n].*/m.exec(prompt)?.[0];
  const agent: Agent = {
    ...standard,
    name,
    objective: objectiveFrom(objective?.replaceAll("\\n", " ") ?? standard.objective),
    prompt,
    tools,
    editsFiles: tools.some((tool) => EDIT_TOOLS.includes(tool)),
    skills: [...new Set(listAt(fields, "skills", splitNames).slice(0, 100).map(agentName))],
    origin: "imported",
    source: file,
  };
  return { agent, name, problems, report };
}

/** `{write: true, bash: false}` lists the names that are on. */
function listAt({ values }: Fields, key: string, split: (text: string) => string[]): string[] {
  const value = values.get(key) ?? [];
  const items = isMapping(value) ? Object.keys(value).filter((name) => value[name] === true) : [value].flat();
  return items.flatMap((item) => (typeof item === "string" ? split(item) : [JSON.stringify(item)]));
}

function toolsOf(fields: Fields, format: Format, report: Report, problems: Problem[]): AgentTool[] {
  const listed = listAt(fields, "tools", splitTools);
  // Only Kader takes an empty list for the standard set.
  const isOpen = format === "kader" ? listed.length === 0 : !fields.values.has("tools");
  const meaning = (name: string): AgentTool[] | undefined => {
    if (name === "*") return standardTools(true);
    // Copilot's `edit` also creates files. Its files turn up in Claude Code's folder too, where the tool is `Edit`.
    return (format === "copilot" ? fold(name) : name) === "edit" && format !== "kader" ? EDIT_TOOLS : toolsNamed(name);
  };
  const banned = new Set(listAt(fields, "disallowedtools", splitTools).flatMap(toolsBannedBy));
  if (fields.values.get("permissionmode") === "plan") for (const tool of EDIT_TOOLS) banned.add(tool);
  const granted = isOpen ? standardTools(true) : listed.flatMap((name) => meaning(name) ?? []);
  const tools = inOrder(granted).filter((tool) => !banned.has(tool));

  const lacking = [...new Set(listed.filter((name) => !meaning(name)))];
  if (lacking.length > 0) {
    const shown = `${lacking.slice(0, 8).join(", ")}${lacking.length > 8 ? ` and ${lacking.length - 8} more` : ""}`;
    const scoped = lacking.some((name) => name.includes("(")) ? " A tool is granted whole or not at all." : "";
    problems.push(
      report("warning", ["tools"], `The agent works without tools that Questline lacks: ${shown}.${scoped}`),
    );
  }
  if (tools.length === 0) {
    problems.push(
      report("warning", ["tools"], "The agent has no tools, so it can only report. List some, such as `Read`."),
    );
  }
  return tools;
}
