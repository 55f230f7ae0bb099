// Any agent that speaks the Agent Client Protocol. Our client runs beside it in the sandbox, and prints what happens.
import { OWN_PROGRAM } from "./command.ts";
import * as z from "zod";
import type { AgentTool } from "../../core/roles.ts";
import { type Adapter, type AgentEvent, classifyByCode, type Launch, ownArgv, SERVER } from "./adapter.ts";
import { grantedServers, jsonLines, said, stopFor } from "./events.ts";
import { hiding } from "./hiding.ts";

/** The client's stdin, as JSON. */
export interface AcpOrder {
  argv: string[];
  prompt: string;
  model?: string;
  /** The protocol's kinds of tool that the agent may not use. */
  refused: string[];
  tools: { name: string; url: string };
  confirmUrl?: string;
  servers: Launch["mcpServers"];
  /** The variables that those servers need. */
  secrets: string[];
}

/** Each line that the client prints. */
const AcpReport = z
  .object({
    said: z.string(),
    did: z.string(),
    used: z.string(),
    error: z.object({ message: z.string(), status: z.number().optional() }),
    usage: z.object({ contextTokens: z.number(), contextWindow: z.number(), sessionCostUsd: z.number().optional() }),
  })
  .partial()
  .strict();
export type AcpReport = z.infer<typeof AcpReport>;

/** A kind of tool is allowed to an agent that has one of these. */
const KINDS: Record<string, AgentTool[]> = {
  read: ["read"],
  search: ["glob", "grep"],
  edit: ["write", "edit"],
  delete: ["write", "edit"],
  move: ["write", "edit"],
  execute: ["shell"],
  fetch: ["web_fetch", "web_search"],
};

/** The protocol has no way to turn a project's settings off, so the places where agents keep them are covered. */
const FOLDERS = [".agents", ".claude", ".codex", ".copilot", ".cursor", ".gemini", ".opencode"];
const SETTINGS = [
  ...FOLDERS.flatMap((folder) => [folder, `~/${folder}`]),
  ".mcp.json",
  "opencode.json",
  "opencode.jsonc",
  ".github/hooks",
  ".github/copilot",
  ".github/mcp.json",
  "~/.claude.json",
  "~/.config/opencode",
];

export const acp: Adapter = {
  cli: "acp",
  ...OWN_PROGRAM,
  door: "mcp",
  holdsCalls: true,
  capabilities: ["mcp"],
  cannotEnforce: (tools, { capabilities = [] }) =>
    tools.includes("shell") || capabilities.includes("tool_limits")
      ? undefined
      : "this agent may have no shell, and the protocol lets a program run commands without asking. If this one always asks, add `tool_limits` to the target's `capabilities`",
  buildInvocation({
    assignment,
    target: { argv = [], model },
    prompt,
    program,
    rules,
    tools,
    logins,
    state,
    ...given
  }) {
    const order: AcpOrder = {
      argv: ownArgv(argv, program, rules),
      prompt,
      model,
      refused: Object.keys(KINDS).filter((kind) => !KINDS[kind]?.some((tool) => tools.includes(tool))),
      tools: { name: SERVER, url: given.mcpUrl },
      confirmUrl: given.confirmUrl,
      servers: grantedServers(given.mcpServers, (server) => server),
      secrets: assignment.agent.secrets,
    };
    const env = Object.fromEntries(logins.flatMap((login) => Object.entries(login.env)));
    return hiding(SETTINGS, state, { argv: given.acpClient, env, stdin: JSON.stringify(order) });
  },
  parseLine: jsonLines((json): AgentEvent[] => {
    const { said: words = "", did, used, error, usage } = AcpReport.parse(json);
    if (error) return [{ type: "stop", stop: stopFor("The agent", error.message, error.status) }];
    if (usage) return [{ type: "usage", ...usage }];
    if (used) return [{ type: "activity", text: used, isToolCall: true }];
    return did ? [{ type: "activity", text: did }] : said(words);
  }),
  classifyExit: (exit) => exit.reported ?? classifyByCode(exit),
};
