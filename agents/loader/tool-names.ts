// Other products' names for tools, as ours. A name maps only to what the tool could already do there.
import { AGENT_TOOLS, type AgentTool, EDIT_TOOLS, WEB_TOOLS } from "../../core/roles.ts";
import { keyName } from "../../core/yaml.ts";

const SEARCH: AgentTool[] = ["glob", "grep"];

const GROUPS: [AgentTool[], string][] = [
  [["read"], "read_file view NotebookRead read/readFile search/readFile"],
  [["glob"], "LS read_directory listDirectory fileSearch search/fileSearch search/listDirectory findTestFiles"],
  [["grep"], "textSearch search/textSearch usages search/usages"],
  [SEARCH, "search"],
  [["read", ...SEARCH], "codebase search/codebase"],
  [["write"], "write_file create createFile edit/createFile"],
  [["edit"], "edit_file MultiEdit"],
  [EDIT_TOOLS, "editFiles edit/editFiles"],
  [["shell"], "Bash PowerShell execute execute_command runCommands terminalCommand"],
  [["shell"], "runInTerminal execute/runInTerminal runCommands/runInTerminal"],
  [["web_fetch"], "fetch web/fetch"],
  [WEB_TOOLS, "web"],
  // An empty list means the standard set, so having no tools needs a word.
  [[], "none"],
];

const TOOLS = new Map<string, AgentTool[]>([
  ...AGENT_TOOLS.map((tool): [string, AgentTool[]] => [keyName(tool), [tool]]),
  ...GROUPS.flatMap(([tools, names]) => names.split(" ").map((name): [string, AgentTool[]] => [keyName(name), tools])),
]);

/** Undefined for a tool that we lack. `Bash(git:*)` is one: we cannot hold a shell to some commands. */
export function toolsNamed(name: string): AgentTool[] | undefined {
  return TOOLS.get(keyName(name.replace(/(\(\*{1,2}\)|\/\*)$/, "")));
}

/** What has to go so that a ban holds. A ban on part of a tool takes all of it, and the tools that could stand in. */
export function toolsBannedBy(name: string): readonly AgentTool[] {
  if (name === "*") return AGENT_TOOLS;
  const [bare = "", scope] = name.split("(");
  const tools = toolsNamed(bare) ?? [];
  if (scope === undefined) return tools;
  return tools.flatMap((tool) =>
    tool === "read" ? ["read", "grep"] : EDIT_TOOLS.includes(tool) ? EDIT_TOOLS : [tool],
  );
}

/** The names in `Read, Bash(git add, git commit)`, or in a list that is not quite YAML. */
export function splitNames(text: string): string[] {
  const names = [""];
  let depth = 0;
  for (const character of text) {
    if (character === "(") depth++;
    if (character === ")") depth = Math.max(0, depth - 1);
    if (depth === 0 && ",\n[]".includes(character)) names.push("");
    else if (!"\"'".includes(character)) names[names.length - 1] += character;
  }
  return names.map((name) => name.trim().replace(/^-\s+/, "")).filter(Boolean);
}

/** Also takes `Read Grep`, while `Microsoft Docs` stays one name. */
export function splitTools(text: string): string[] {
  return splitNames(text).flatMap((name) => {
    const words = toolsNamed(name) ? [name] : (name.match(/(?:[^\s(]|\([^)]*\)?)+/g) ?? []);
    return words.every((word) => toolsBannedBy(word).length > 0) ? words : [name];
  });
}

/** Each once, in our order. */
export function inOrder(tools: readonly AgentTool[]): AgentTool[] {
  return AGENT_TOOLS.filter((tool) => tools.includes(tool));
}
