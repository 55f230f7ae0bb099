import * as z from "zod";
import type { AgentTool } from "../../core/roles.ts";
import { CONFIRM_TOOL } from "../confirm.ts";
import { type Adapter, type AgentEvent, classifyByCode, SERVER, type Stop, TOOL_CALL_MS } from "./adapter.ts";
import { ANTHROPIC, CLAUDE_SUBSCRIPTION } from "./credentials.ts";
import { grantedServers, jsonLines, said, stopFor, toolFailed, toolUsed } from "./events.ts";

const TOOLS: Record<AgentTool, string[]> = {
  read: ["Read"],
  glob: ["Glob"],
  grep: ["Grep"],
  write: ["Write"],
  edit: ["Edit", "NotebookEdit"],
  shell: ["Bash"],
  web_search: ["WebSearch"],
  web_fetch: ["WebFetch"],
};

const READING = [...TOOLS.read, ...TOOLS.glob, ...TOOLS.grep];
/** Longer than any `timeout_minutes`, which is what bounds the wait for a person. */
const CONFIRM_MS = 6 * 60 * 60_000;

export const claude: Adapter = {
  cli: "claude",
  package: { name: "@anthropic-ai/claude-code", version: "2.1.358", program: "claude" },
  credentials: [ANTHROPIC, CLAUDE_SUBSCRIPTION],
  protocols: ["anthropic"],
  resumes: true,
  holdsCalls: true,
  variables: /^(ANTHROPIC|CLAUDE)_/i,
  door: "mcp",
  capabilities: ["mcp", "web_search", "web_fetch", "images", "tool_limits", "directories"],
  buildInvocation({ target, prompt, program = "claude", mcpUrl, state, resume, logins, ...granted }) {
    const tools = granted.tools.flatMap((tool) => TOOLS[tool]);
    const mcpServers = {
      [SERVER]: { type: "http", url: mcpUrl },
      ...grantedServers(granted.mcpServers, (server) => server),
    };
    const usable = [...tools, ...Object.keys(mcpServers).map((name) => `mcp__${name}`)];
    // Without an `ask` rule it would run the commands that it takes to be harmless.
    const ask = granted.confirmUrl ? usable.filter((tool) => ![...READING, `mcp__${SERVER}`].includes(tool)) : [];
    const callMs = String(granted.confirmUrl ? CONFIRM_MS : TOOL_CALL_MS);
    return {
      argv: [
        program,
        "--print",
        "--verbose",
        "--output-format=stream-json",
        ...(target.model ? [`--model=${target.model}`] : []),
        // Not even `user`: the repository's `setup` has had its turn to write the home folder.
        "--setting-sources=",
        // WebFetch would first ask Anthropic about each host, which the sandbox does not let it reach.
        `--settings=${JSON.stringify({ skipWebFetchPreflight: true, permissions: { ask } })}`,
        "--disable-slash-commands",
        ...(resume ? [`--resume=${resume}`] : []),
        "--strict-mcp-config",
        `--mcp-config=${JSON.stringify({ mcpServers })}`,
        ...Object.values(granted.directories).map((path) => `--add-dir=${path}`),
        ...(granted.confirmUrl
          ? ["--permission-mode=default", `--permission-prompt-tool=mcp__${SERVER}__${CONFIRM_TOOL}`]
          : ["--permission-mode=dontAsk"]),
        `--tools=${tools.join(",")}`,
        `--allowedTools=${usable.filter((tool) => !ask.includes(tool)).join(",")}`,
      ],
      env: {
        ...logins[0]?.env,
        // It would ask for a small model of Anthropic's, which another provider may not have.
        ...(logins[0]?.isAddOn && target.model && { ANTHROPIC_DEFAULT_HAIKU_MODEL: target.model }),
        CLAUDE_CONFIG_DIR: state,
        MCP_TOOL_TIMEOUT: callMs,
        CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: callMs,
        CLAUDE_CODE_MAX_RETRIES: "2",
        CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
        CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        // There are few tools, and the closing one must be in sight from the start.
        ENABLE_TOOL_SEARCH: "false",
        DISABLE_AUTOUPDATER: "1",
        DISABLE_TELEMETRY: "1",
      },
      stdin: prompt,
    };
  },
  parseLine: jsonLines((json) => read(Line.parse(json))),
  classifyExit: (exit) => exit.reported ?? classifyByCode(exit),
};

const Block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
  content: z.unknown().optional(),
  is_error: z.boolean().optional(),
});

const Tokens = z
  .object({
    input_tokens: z.number().nullish(),
    cache_creation_input_tokens: z.number().nullish(),
    cache_read_input_tokens: z.number().nullish(),
    output_tokens: z.number().nullish(),
  })
  .transform((counts) => Object.values(counts).reduce((sum: number, each) => sum + (each ?? 0), 0));

const Line = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  session_id: z.string().optional(),
  model: z.string().optional(),
  mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })).optional(),
  message: z
    .union([z.string(), z.object({ content: z.union([z.string(), z.array(Block)]), usage: Tokens.optional() })])
    .optional(),
  rate_limit_info: z
    .object({
      status: z.string(),
      rateLimitType: z.string().default("usage"),
      resetsAt: z.number().optional(),
      utilization: z.number().optional(),
    })
    .optional(),
  usage: Tokens.optional(),
  total_cost_usd: z.number().optional(),
  modelUsage: z.record(z.string(), z.object({ contextWindow: z.number().optional() })).optional(),
  error: z.string().nullish(),
  is_error: z.boolean().optional(),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().nullish(),
  result: z.string().nullish(),
  errors: z.array(z.string()).nullish(),
});
type Line = z.infer<typeof Line>;

function read(line: Line): AgentEvent[] {
  if (line.type === "result") {
    const contextWindow = Object.values(line.modelUsage ?? {})[0]?.contextWindow;
    const usage: AgentEvent = { type: "usage", tokens: line.usage, sessionCostUsd: line.total_cost_usd, contextWindow };
    return line.is_error ? [usage, { type: "stop", stop: explain(line) }] : [usage];
  }
  if (line.rate_limit_info) {
    const { status, rateLimitType: name, resetsAt, utilization } = line.rate_limit_info;
    const usedPercent = status === "rejected" ? 100 : utilization && utilization * 100;
    return [{ type: "usage", limits: [{ name, usedPercent, resetAt: resetsAt && resetsAt * 1000 }] }];
  }
  if (line.subtype === "api_retry") return [{ type: "activity", text: `Retrying the model call (${line.error})` }];
  if (line.subtype === "init") {
    const events: AgentEvent[] = line.model ? [{ type: "model", model: line.model }] : [];
    if (line.session_id) events.push({ type: "session", id: line.session_id });
    const failed = line.mcp_servers?.filter(({ status }) => status === "failed") ?? [];
    return [...events, ...failed.map(({ name }) => serverFailure(name))];
  }
  if (typeof line.message !== "object" || typeof line.message.content === "string") return [];
  const events = line.message.content.flatMap((block) => describe(line.type, block));
  return line.message.usage ? [...events, { type: "usage", contextTokens: line.message.usage }] : events;
}

function serverFailure(name: string): AgentEvent {
  if (name === SERVER)
    return { type: "stop", stop: { failure: "worker", detail: "Claude Code could not reach the tools." } };
  const text = `The MCP server ${name} did not start, so the agent works without it. Check its \`argv\` in \`mcp_servers\`.`;
  return { type: "activity", text };
}

function describe(
  speaker: string,
  { type, text, name, input, content, is_error }: z.infer<typeof Block>,
): AgentEvent[] {
  if (speaker === "assistant" && text) return said(text);
  if (type === "tool_use" && name) return [toolUsed(name, input)];
  return is_error ? [toolFailed(content)] : [];
}

/** A failed model call still has the subtype `success`, so the status and the reason decide. */
function explain({ api_error_status: status, terminal_reason: reason, result, errors }: Line): Stop {
  const stop = stopFor("Claude Code", `${result ?? errors?.join("; ") ?? reason}`, status ?? undefined);
  return reason === "prompt_too_long" ? { ...stop, failure: "context" } : stop;
}
