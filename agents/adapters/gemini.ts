import { stringify } from "smol-toml";
import * as z from "zod";
import type { AgentTool } from "../../core/roles.ts";
import { type Adapter, type AgentEvent, classifyByCode, SERVER, TOOL_CALL_MS } from "./adapter.ts";
import { GOOGLE } from "./credentials.ts";
import { grantedServers, jsonLines, stopFor, toolFailed, toolUsed } from "./events.ts";
import { hiding } from "./hiding.ts";

const TOOLS: Record<AgentTool, string[]> = {
  read: ["read_file"],
  glob: ["glob", "list_directory"],
  grep: ["grep_search"],
  write: ["write_file"],
  edit: ["replace"],
  shell: ["run_shell_command"],
  web_search: ["google_web_search"],
  web_fetch: ["web_fetch"],
};
/** It exits with the provider's HTTP status, of which an exit code keeps the low byte. */
const STATUSES = [401, 402, 403, 413, 429, 503];

export const gemini: Adapter = {
  cli: "gemini",
  package: { name: "@google/gemini-cli", version: "0.72.0", program: "gemini" },
  credentials: [GOOGLE],
  protocols: ["gemini"],
  variables: /^(GEMINI|GOOGLE_(GEMINI|GENAI))_/i,
  resumes: true,
  door: "mcp",
  capabilities: ["mcp", "web_search", "web_fetch", "images", "tool_limits", "directories"],
  buildInvocation({ assignment, target, prompt, program = "gemini", logins: [login], state, resume, ...given }) {
    const server = { trust: true, timeout: TOOL_CALL_MS };
    // It keeps what looks like a secret from a server unless the server's settings name it.
    const env = Object.fromEntries(assignment.agent.secrets.map((name) => [name, `$${name}`]));
    const mcpServers = {
      [SERVER]: { httpUrl: given.mcpUrl, ...server },
      ...grantedServers(given.mcpServers, (granted) => ({ ...granted, ...server, env })),
    };
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, maxAttempts: 2 },
      privacy: { usageStatisticsEnabled: false },
      advanced: { ignoreLocalEnv: true, autoConfigureMemory: false },
      context: { includeDirectories: given.readable, includeDirectoryTree: false },
      hooksConfig: { enabled: false },
      skills: { enabled: false },
      // A direct fetch goes through the sandbox's allowlist; any other is made by the provider.
      experimental: { enableAgents: false, directWebFetch: true },
      tools: { core: given.tools.flatMap((tool) => TOOLS[tool]) },
      mcpServers,
    };
    // `core` denies every tool that it does not name, a trusted server's too, at priority 240.
    const rule = Object.keys(mcpServers).map((mcpName) => ({
      mcpName,
      toolName: "*",
      decision: "allow",
      priority: 300,
    }));
    // No setting stops it from taking variables, its own among them, from this file.
    return hiding([".gemini/.env"], state, {
      argv: [
        program,
        "--output-format=stream-json",
        // This lets it work in the folder, without the folder's settings.
        "--skip-trust",
        "--approval-mode=yolo",
        "--extensions=none",
        ...Object.keys(mcpServers).map((name) => `--allowed-mcp-server-names=${name}`),
        ...(target.model ? [`--model=${target.model}`] : []),
        ...(resume ? [`--resume=${resume}`] : []),
      ],
      env: { ...login!.env, GEMINI_CLI_HOME: state, GEMINI_CLI_NO_RELAUNCH: "true" },
      files: {
        ".gemini/settings.json": JSON.stringify(settings),
        ".gemini/policies/servers.toml": stringify({ rule }),
      },
      stdin: prompt,
    });
  },
  parseLine: jsonLines((json) => read(Line.parse(json))),
  classifyExit(exit) {
    const status = STATUSES.find((each) => each % 256 === exit.code);
    if (!exit.reported) return classifyByCode(exit);
    return status ? { ...exit.reported, failure: stopFor("", exit.reported.detail, status).failure } : exit.reported;
  },
};

const Line = z.object({
  type: z.string(),
  session_id: z.string().optional(),
  model: z.string().optional(),
  role: z.string().optional(),
  content: z.string().optional(),
  message: z.string().optional(),
  tool_name: z.string().optional(),
  parameters: z.record(z.string(), z.unknown()).optional(),
  error: z.object({ message: z.string() }).optional(),
  stats: z.object({ total_tokens: z.number() }).optional(),
});

function read(line: z.infer<typeof Line>): AgentEvent[] {
  const { type, session_id: id, model, content: text, tool_name: tool, error, stats } = line;
  if (id) return [{ type: "session", id }, ...(model ? [{ type: "model" as const, model }] : [])];
  if (tool) return [toolUsed(tool, line.parameters), { type: "text", text: "" }];
  if (line.role === "assistant" && text)
    return [
      { type: "output", text },
      { type: "text", text, continues: true },
    ];
  if (type !== "result") return (error ?? line.message) ? [toolFailed(error?.message ?? line.message)] : [];
  const usage: AgentEvent = { type: "usage", tokens: stats?.total_tokens };
  return error ? [usage, { type: "stop", stop: stopFor("Gemini CLI", error.message) }] : [usage];
}
