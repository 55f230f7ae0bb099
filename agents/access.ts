// What one assignment lets its agent use, whichever CLI runs it.
import type { Assignment } from "../core/messages.ts";
import { type AgentTool, EDIT_TOOLS, WEB_TOOLS } from "../core/roles.ts";
import { isAdapterVariable } from "./adapters/index.ts";

/** The runner's own variables, and those that decide how the sandbox and its programs run. */
const RESERVED =
  /^((GITHUB|ACTIONS|RUNNER|INPUT|STATE|QUESTLINE|LD|DYLD)_.*|(HTTPS?|ALL|NO)_PROXY|PATH|HOME|SHELL|USER|LOGNAME|PWD|TMPDIR|CI|ENV|BASH_ENV|NODE_OPTIONS)$/i;

export function isJudging({ kind }: Assignment): boolean {
  return kind === "review" || kind === "security";
}

/** Whether the work tree's files become a change. */
export function keepsEdits({ kind, task }: Assignment): boolean {
  return kind === "implement" && !task?.reportOnly;
}

/** The agent's own list, narrowed by the kind of work. */
export function toolsOf(assignment: Assignment): AgentTool[] {
  const { agent, kind, rules } = assignment;
  return agent.tools.filter((tool) => {
    if (EDIT_TOOLS.includes(tool)) return agent.editsFiles && keepsEdits(assignment);
    if (WEB_TOOLS.includes(tool)) return rules.config.network.web;
    // So that none of the change's code can run.
    return tool !== "shell" || kind !== "security";
  });
}

/** Why the provider may not use these web tools on the agent's behalf, if that is so. */
export function providerObjection(assignment: Assignment, wanted: AgentTool[]): string | undefined {
  const lacking = wanted.find((tool) => !toolsOf(assignment).includes(tool));
  if (lacking) return `it needs the tool ${lacking}, which ${assignment.agent.name} does not have`;
  const isBounded = wanted.includes("web_fetch") && !assignment.rules.config.network.web_fetch.includes("*");
  return isBounded ? "the provider could fetch from any host, and `network.web_fetch` lacks `*`" : undefined;
}

export function isReserved(name: string): boolean {
  return RESERVED.test(name);
}

/** Why no agent can be given a secret of this name, if that is so. */
export function secretNameProblem(name: string): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name)) return "it is not the name of a variable";
  if (isAdapterVariable(name)) return "it is a model key or a setting of an agent CLI";
  return isReserved(name) ? "it is a variable of the runner or the sandbox" : undefined;
}
