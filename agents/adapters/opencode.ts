import * as z from "zod";
import type { AgentTool } from "../../core/roles.ts";
import type { Protocol } from "../../core/target.ts";
import { type Adapter, type AgentEvent, classifyByCode, SERVER, TOOL_CALL_MS } from "./adapter.ts";
import { ANTHROPIC, GOOGLE, OPENAI } from "./credentials.ts";
import { grantedServers, jsonLines, said, stopFor, toolFailed, toolUsed } from "./events.ts";
import { hiding } from "./hiding.ts";

/** Its permissions. Its search goes to a third party's server, so no agent gets that. */
const TOOLS: Record<AgentTool, string[]> = {
  read: ["read"],
  glob: ["glob", "list"],
  grep: ["grep"],
  write: ["edit"],
  edit: ["edit"],
  shell: ["bash"],
  web_search: [],
  web_fetch: ["webfetch"],
};

/** Its name for each protocol's provider, the bundled package that speaks it, and the path that the package expects. */
const PROVIDERS: Record<Protocol, { id: string; npm: string; path: string }> = {
  anthropic: { id: "anthropic", npm: "@ai-sdk/anthropic", path: "/v1" },
  openai_responses: { id: "openai", npm: "@ai-sdk/openai", path: "" },
  openai_chat: { id: "compatible", npm: "@ai-sdk/openai-compatible", path: "" },
  gemini: { id: "google", npm: "@ai-sdk/google", path: "/v1beta" },
};

const DISABLED = [
  "AUTOUPDATE",
  "CLAUDE_CODE",
  "DEFAULT_PLUGINS",
  "EXTERNAL_SKILLS",
  "LSP_DOWNLOAD",
  "MODELS_FETCH",
  "PROJECT_CONFIG",
];

export const opencode: Adapter = {
  cli: "opencode",
  package: { name: "opencode-ai", version: "1.19.5", program: "opencode" },
  credentials: [ANTHROPIC, OPENAI, GOOGLE],
  protocols: ["anthropic", "openai_responses", "openai_chat", "gemini"],
  variables: /^(OPENCODE|BUN)_/i,
  resumes: true,
  door: "mcp",
  capabilities: ["mcp", "web_fetch", "images", "tool_limits", "directories"],
  cannotEnforce: (tools) =>
    tools.includes("write") !== tools.includes("edit") && !tools.includes("shell")
      ? "it cannot give `write` and `edit` one without the other"
      : undefined,
  buildInvocation({ target: { model }, prompt, program = "opencode", logins: [login], state, resume, ...given }) {
    const { id, npm, path } = PROVIDERS[login!.protocol];
    const mcp = {
      [SERVER]: { type: "remote", url: given.mcpUrl, oauth: false, timeout: TOOL_CALL_MS },
      ...grantedServers(given.mcpServers, ({ command, args }) => ({ type: "local", command: [command, ...args] })),
    };
    const allowed = [...given.tools.flatMap((tool) => TOOLS[tool]), ...Object.keys(mcp).map((name) => `${name}_*`)];
    const options = { baseURL: login!.url + path, apiKey: login!.key };
    const config = {
      share: "disabled",
      snapshot: false,
      // Either would run programs that the repository chooses.
      formatter: false,
      lsp: false,
      enabled_providers: [id],
      provider: { [id]: { npm, options, ...(model && { models: { [model]: {} } }) } },
      permission: {
        "*": "deny",
        ...Object.fromEntries([...allowed, "external_directory"].map((name) => [name, "allow"])),
      },
      experimental: { continue_loop_on_deny: true },
      mcp,
    };
    // It runs the plugins that these hold or name in spite of `--pure` and DISABLE_PROJECT_CONFIG.
    return hiding([".opencode", "opencode.json", "opencode.jsonc"], state, {
      argv: [
        program,
        "run",
        "--format=json",
        "--pure",
        // Without one it asks a model for a title.
        "--title=questline",
        ...(model ? [`--model=${id}/${model}`] : []),
        ...(resume ? [`--session=${resume}`] : []),
      ],
      env: {
        ...Object.fromEntries(DISABLED.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
        // It would read `{env:...}` and `{file:...}` inside a string as its own syntax.
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config).replaceAll(/\{(?=env:|file:)/g, "\\u007b"),
        // Where it looks for `~/.opencode`. HOME itself stays, for the project's tools.
        OPENCODE_TEST_HOME: state,
        XDG_CONFIG_HOME: `${state}/config`,
        XDG_DATA_HOME: `${state}/data`,
        XDG_STATE_HOME: `${state}/state`,
        XDG_CACHE_HOME: `${state}/cache`,
        BASH_ENV: `${state}/shell.sh`,
      },
      files: {
        // The project's tools keep the caches that `setup` filled.
        "shell.sh": "unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME\n",
        // Without these it downloads its plugin library at every start.
        "config/opencode/node_modules/.keep": "",
        "config/opencode/package-lock.json": JSON.stringify({
          packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
        }),
      },
      stdin: prompt,
    });
  },
  parseLine: jsonLines((json) => read(Line.parse(json))),
  classifyExit: (exit) => exit.reported ?? classifyByCode(exit),
};

const Line = z.object({
  type: z.string(),
  sessionID: z.string(),
  part: z
    .object({
      text: z.string().optional(),
      tool: z.string().optional(),
      state: z.object({ input: z.record(z.string(), z.unknown()).optional(), error: z.string().optional() }).optional(),
      tokens: z.object({ total: z.number().optional() }).optional(),
      cost: z.number().optional(),
    })
    .default({}),
  error: z
    .object({ name: z.string(), data: z.object({ message: z.string(), statusCode: z.number() }).partial().default({}) })
    .optional(),
});

function read({ type, sessionID: id, part, error }: z.infer<typeof Line>): AgentEvent[] {
  if (error) {
    const { message = "", statusCode } = error.data;
    return [{ type: "stop", stop: stopFor("OpenCode", `${error.name}: ${message}`, statusCode) }];
  }
  if (type === "step_start") return [{ type: "session", id }];
  if (type === "text") return said(part.text ?? "");
  if (part.tool)
    return [toolUsed(part.tool, part.state?.input), ...(part.state?.error ? [toolFailed(part.state.error)] : [])];
  const tokens = part.tokens?.total;
  // It gives a cost of zero for a model whose price it does not know.
  return tokens ? [{ type: "usage", tokens, contextTokens: tokens, costUsd: part.cost || undefined }] : [];
}
