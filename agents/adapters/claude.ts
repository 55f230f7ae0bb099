import * as z from "zod";
import type { AgentTool } from "../../core/roles.ts";
import { cut } from "../../core/text.ts";
import { type Adapter, type AgentEvent, classifyByCode, type Stop } from "./adapter.ts";
import { CREDENTIALS } from "./anthropic.ts";

const SERVER = "questline";
const SECRETS = CREDENTIALS.map(({ secret }) => secret).join(" or ");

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

export const claude: Adapter = {
  cli: "claude",
  package: { name: "@anthropic-ai/claude-code", version: "2.1.358", program: "claude" },
  credentials: CREDENTIALS,
  variables: /^(ANTHROPIC|CLAUDE)_/i,
  door: "mcp",
  capabilities: ["mcp", "web_search", "web_fetch", "images", "tool_limits", "directories"],
  check: ({ argv }) => (argv ? [{ key: "argv", message: "only `cli: command` takes `argv`; remove it" }] : []),
  detect: (secrets) =>
    CREDENTIALS.some(({ secret }) => secrets[secret])
      ? { usable: true }
      : { usable: false, reason: `it has no key. Add the repository secret ${SECRETS}` },
  buildInvocation({ target, prompt, program = "claude", mcpUrl, scratch, ...granted }) {
    const tools = granted.tools.flatMap((tool) => TOOLS[tool]);
    const mcpServers = {
      [SERVER]: { type: "http", url: mcpUrl },
      ...Object.fromEntries(Object.entries(granted.mcpServers).map(([name, server]) => [serverName(name), server])),
    };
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
        `--settings=${JSON.stringify({ skipWebFetchPreflight: true })}`,
        "--disable-slash-commands",
        "--no-session-persistence",
        "--strict-mcp-config",
        `--mcp-config=${JSON.stringify({ mcpServers })}`,
        ...Object.values(granted.directories).map((path) => `--add-dir=${path}`),
        "--permission-mode=dontAsk",
        `--tools=${tools.join(",")}`,
        `--allowedTools=${[...tools, ...Object.keys(mcpServers).map((name) => `mcp__${name}`)].join(",")}`,
      ],
      env: {
        CLAUDE_CONFIG_DIR: scratch,
        CLAUDE_CODE_MAX_RETRIES: "3",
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
  parseLine(line) {
    try {
      return read(Line.parse(JSON.parse(line)));
    } catch {
      return [{ type: "output", text: line }];
    }
  },
  classifyExit: (exit) => exit.reported ?? classifyByCode(exit),
};

/** A granted server cannot take our name, and Claude Code reads `__` as the end of a server's name. */
function serverName(name: string): string {
  return name === SERVER || /__|_$/.test(name) ? `${name.replaceAll("_", "-")}-server` : name;
}

const Block = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
  content: z.unknown().optional(),
  is_error: z.boolean().optional(),
});

const Line = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  model: z.string().optional(),
  mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })).optional(),
  message: z.union([z.string(), z.object({ content: z.union([z.string(), z.array(Block)]) })]).optional(),
  error: z.string().nullish(),
  is_error: z.boolean().optional(),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().nullish(),
  result: z.string().nullish(),
  errors: z.array(z.string()).nullish(),
});
type Line = z.infer<typeof Line>;

function read(line: Line): AgentEvent[] {
  if (line.type === "result") return line.is_error ? [{ type: "stop", stop: explain(line) }] : [];
  if (line.subtype === "api_retry") return [{ type: "activity", text: `Retrying the model call (${line.error})` }];
  if (line.subtype === "init") {
    const events: AgentEvent[] = line.model ? [{ type: "model", model: line.model }] : [];
    const failed = line.mcp_servers?.filter(({ status }) => status === "failed") ?? [];
    return [...events, ...failed.map(({ name }) => serverFailure(name))];
  }
  const content = typeof line.message === "object" ? line.message.content : [];
  return typeof content === "string" ? [] : content.flatMap((block) => describe(line.type, block));
}

function serverFailure(name: string): AgentEvent {
  if (name === SERVER)
    return { type: "stop", stop: { failure: "worker", detail: "Claude Code could not reach the tools." } };
  const text = `The MCP server ${name} did not start, so the agent works without it. Check its \`argv\` in \`mcp_servers\`.`;
  return { type: "activity", text };
}

function describe(
  speaker: string,
  { type, text, name, input = {}, content, is_error }: z.infer<typeof Block>,
): AgentEvent[] {
  if (speaker === "assistant" && text) return [{ type: "activity", text }];
  if (type === "tool_use" && name) {
    const subject =
      input.command ?? input.file_path ?? input.notebook_path ?? input.pattern ?? input.url ?? input.query;
    const tool = name.replace(`mcp__${SERVER}__`, "");
    return [{ type: "activity", text: typeof subject === "string" ? `${tool}: ${subject}` : tool }];
  }
  if (!is_error) return [];
  return [{ type: "output", text: cut(typeof content === "string" ? content : JSON.stringify(content), 2_000) }];
}

/** A failed model call still has the subtype `success`, so the status and the reason decide. */
function explain({ api_error_status: status, terminal_reason: reason, result, errors }: Line): Stop {
  const said = `Claude Code stopped: ${result ?? errors?.join("; ") ?? reason}`;
  if (reason === "prompt_too_long")
    return { failure: "context", detail: `${said}\nSplit the work into smaller parts.` };
  if (status === 429 || status === 529) return { failure: "rate_limit", detail: said };
  if (status === 401 || status === 402 || status === 403 || /credit balance|not logged in/i.test(said)) {
    return { failure: "auth", detail: `${said}\nCheck the repository secret ${SECRETS}, and its account's credit.` };
  }
  return { failure: "crash", detail: said };
}
