import * as z from "zod";
import type { AgentTool } from "../../core/roles.ts";
import { type Adapter, type AgentEvent, classifyByCode, SERVER, TOOL_CALL_MS } from "./adapter.ts";
import { ANTHROPIC, OPENAI } from "./credentials.ts";
import { grantedServers, jsonLines, said, stopFor, toolFailed, toolUsed } from "./events.ts";

/** Which of a tool's names it has depends on the model. Offline, it has no web tools. */
const TOOLS: Record<AgentTool, string[]> = {
  read: ["view"],
  glob: ["glob"],
  grep: ["grep", "rg"],
  write: ["create"],
  edit: ["edit"],
  shell: ["bash", "read_bash", "stop_bash", "list_bash"],
  web_search: [],
  web_fetch: [],
};

/** With a provider's key. Its GitHub login would put a GitHub token where the agent runs. */
export const copilot: Adapter = {
  cli: "copilot",
  package: { name: "@github/copilot", version: "1.0.102", program: "copilot" },
  credentials: [OPENAI, ANTHROPIC],
  protocols: ["openai_responses", "openai_chat", "anthropic"],
  variables: /^COPILOT_/i,
  needsModel: true,
  resumes: true,
  door: "mcp",
  capabilities: ["mcp", "images", "tool_limits", "directories"],
  buildInvocation({ target, prompt, program = "copilot", logins: [login], state, resume, tools, ...given }) {
    const { protocol, url, key } = login!;
    const server = { tools: ["*"], timeout: TOOL_CALL_MS };
    const mcpServers = {
      [SERVER]: { type: "http", url: given.mcpUrl, ...server },
      ...grantedServers(given.mcpServers, (granted) => ({ type: "local", ...granted, ...server })),
    };
    const available = [
      ...tools.flatMap((tool) => TOOLS[tool]),
      ...(tools.includes("write") && tools.includes("edit") ? ["apply_patch"] : []),
      ...Object.keys(mcpServers),
    ];
    return {
      argv: [
        program,
        "--output-format=json",
        `--model=${target.model}`,
        "--no-ask-user",
        "--no-custom-instructions",
        "--no-auto-update",
        "--disable-builtin-mcps",
        `--additional-mcp-config=${JSON.stringify({ mcpServers })}`,
        `--available-tools=${available.join(",")}`,
        "--allow-all-tools",
        "--allow-all-urls",
        // `--add-dir` would load the folder's skills and agents.
        "--allow-all-paths",
        ...(resume ? ["--continue"] : []),
      ],
      env: {
        COPILOT_HOME: state,
        // It unpacks its own code there, and would run a copy that `setup` had left.
        COPILOT_CACHE_HOME: `${state}/cache`,
        COPILOT_OFFLINE: "true",
        COPILOT_PROVIDER_TYPE: protocol === "anthropic" ? "anthropic" : "openai",
        COPILOT_PROVIDER_WIRE_API: protocol === "openai_responses" ? "responses" : "completions",
        COPILOT_PROVIDER_BASE_URL: url,
        COPILOT_PROVIDER_API_KEY: key,
      },
      files: { "settings.json": JSON.stringify({ disableAllHooks: true }) },
      stdin: prompt,
    };
  },
  parseLine: jsonLines((json) => read(Line.parse(json))),
  classifyExit: (exit) => exit.reported ?? classifyByCode(exit),
};

const Line = z.object({
  type: z.string(),
  data: z.record(z.string(), z.unknown()).default({}),
});
const Problem = z.object({ message: z.string(), statusCode: z.number().optional() });
const Started = z.object({ toolName: z.string(), arguments: z.record(z.string(), z.unknown()).catch({}) });
const Ended = z.object({
  error: Problem.optional(),
  toolTelemetry: z.object({ metrics: z.record(z.string(), z.number().optional()).catch({}) }).optional(),
});

function read({ type, data }: z.infer<typeof Line>): AgentEvent[] {
  // It names its session only as it ends, which a crash prevents. Its state folder holds no other.
  if (type === "user.message") return [{ type: "session", id: "latest" }];
  if (type === "assistant.message") return said(z.string().parse(data.content));
  if (type === "session.tools_updated") return [{ type: "model", model: z.string().parse(data.model) }];
  if (type === "session.error") {
    const { message, statusCode } = Problem.parse(data);
    return [{ type: "stop", stop: stopFor("Copilot CLI", message, statusCode) }];
  }
  if (type === "tool.execution_start") {
    const { toolName, arguments: input } = Started.parse(data);
    return [toolUsed(toolName, input)];
  }
  if (type !== "tool.execution_complete") return [];
  const { error, toolTelemetry } = Ended.parse(data);
  if (error) return [toolFailed(error.message)];
  const { context_current_tokens: contextTokens, context_token_limit: contextWindow } = toolTelemetry?.metrics ?? {};
  return contextTokens ? [{ type: "usage", contextTokens, contextWindow }] : [];
}
