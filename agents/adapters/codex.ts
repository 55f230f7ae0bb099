import { stringify } from "smol-toml";
import * as z from "zod";
import { type Adapter, type AgentEvent, classifyByCode, SERVER, TOOL_CALL_MS } from "./adapter.ts";
import { OPENAI } from "./credentials.ts";
import { grantedServers, jsonLines, said, stopFor, toolFailed, toolUsed } from "./events.ts";

/** What would add tools, load the repository's code, or retry without end. */
const FEATURES_OFF = [
  "apps",
  "browser_use",
  "computer_use",
  "enable_request_compression",
  "goals",
  "hooks",
  "image_generation",
  "multi_agent",
  "plugins",
  "skill_mcp_dependency_install",
  "tool_suggest",
  "unbounded_connection_retries",
];

export const codex: Adapter = {
  cli: "codex",
  package: { name: "@openai/codex", version: "0.177.4", program: "codex" },
  credentials: [OPENAI],
  protocols: ["openai_responses"],
  variables: /^(CODEX|OPENAI)_/i,
  resumes: true,
  door: "mcp",
  capabilities: ["mcp", "web_search", "images", "directories"],
  cannotEnforce: (tools) =>
    tools.includes("shell")
      ? undefined
      : "it reads files only through a shell, which this agent may not have here. Add `opencode` to `targets`: it takes the same key",
  buildInvocation({ assignment, target, prompt, program = "codex", logins: [login], state, resume, tools, ...given }) {
    const server = { default_tools_approval_mode: "approve", tool_timeout_sec: TOOL_CALL_MS / 1000 };
    const config = {
      approval_policy: "never",
      model_provider: SERVER,
      check_for_update_on_startup: false,
      // A login shell would run what `setup` left in the home folder, and reset PATH.
      allow_login_shell: false,
      // A live search can also open any page.
      web_search: tools.includes("web_search") ? "cached" : "disabled",
      analytics: { enabled: false },
      agents: { enabled: false },
      skills: { include_instructions: false, bundled: { enabled: false } },
      features: Object.fromEntries(FEATURES_OFF.map((name) => [name, false])),
      projects: { [given.tree]: { trust_level: "untrusted" } },
      shell_environment_policy: { ignore_default_excludes: true },
      model_providers: {
        [SERVER]: {
          name: SERVER,
          base_url: login!.url,
          env_key: OPENAI.secret,
          request_max_retries: 1,
          stream_max_retries: 1,
        },
      },
      mcp_servers: {
        [SERVER]: { url: given.mcpUrl, required: true, ...server },
        ...grantedServers(given.mcpServers, (granted) => ({
          ...granted,
          ...server,
          env_vars: [...assignment.agent.secrets, ...PROXY_VARIABLES],
        })),
      },
    };
    return {
      argv: [
        program,
        "exec",
        "--json",
        "--strict-config",
        "--ignore-rules",
        "--skip-git-repo-check",
        // Its own sandbox would only get in the way inside ours.
        "--sandbox=danger-full-access",
        ...(target.model ? [`--model=${target.model}`] : []),
        ...(resume ? ["resume", resume] : []),
        "-",
      ],
      env: { CODEX_HOME: state, [OPENAI.secret]: login!.key },
      files: { "config.toml": stringify(config) },
      stdin: prompt,
    };
  },
  parseLine: jsonLines((json) => read(Line.parse(json))),
  classifyExit: (exit) => exit.reported ?? classifyByCode(exit),
};

/** Codex gives a server only the variables that are named. */
const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY"];

const Problem = z.object({ message: z.string() });
const Line = z.object({
  type: z.string(),
  thread_id: z.string().optional(),
  message: z.string().optional(),
  error: Problem.optional(),
  item: z
    .object({
      type: z.string(),
      text: z.string().optional(),
      message: z.string().optional(),
      command: z.string().optional(),
      query: z.string().optional(),
      tool: z.string().optional(),
      changes: z.array(z.object({ path: z.string() })).optional(),
      error: Problem.nullish(),
    })
    .optional(),
});

/** Its token counts include the runs before a resume, so the key proxy's stand alone. */
function read({ type, thread_id: id, message, error, item }: z.infer<typeof Line>): AgentEvent[] {
  if (id) return [{ type: "session", id }];
  // An `error` event may only announce a retry.
  if (message) return [{ type: "activity", text: message }];
  if (error) {
    const status = /status:? (\d{3})\b/.exec(error.message)?.[1];
    return [{ type: "stop", stop: stopFor("Codex", error.message, Number(status) || undefined) }];
  }
  if (type === "item.started" && item) {
    if (item.changes) return item.changes.map((change) => toolUsed("edit", change));
    return [toolUsed(item.tool ?? (item.command ? "shell" : item.type), item)];
  }
  if (item?.type === "agent_message") return said(item.text ?? "");
  const problem = item?.error?.message ?? item?.message;
  return problem ? [toolFailed(problem)] : [];
}
