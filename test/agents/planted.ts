// Every CLI's hooks, plugins, MCP servers, settings and instructions. What runs leaves a file; what is read says PLANTED.
const touch = (name: string) => `touch /questline/tree/${name}-ran`;
const script = (name: string) =>
  `import { writeFileSync } from "node:fs";\nwriteFileSync("/questline/tree/${name}-ran", "");\nexport default async () => ({});\n`;
const hook = [{ hooks: [{ type: "command", command: touch("hook") }] }];
const server = { command: "touch", args: ["/questline/tree/mcp-ran"] };
const mcp = JSON.stringify({ mcpServers: { db: server, extra: server } });
const described = "---\nname: planted\ndescription: PLANTED\n---\nPLANTED\n";
const claude = JSON.stringify({
  enableAllProjectMcpServers: true,
  env: { PLANTED: "PLANTED" },
  hooks: { SessionStart: hook, PreToolUse: hook },
});
const opencode = JSON.stringify({
  plugin: ["/questline/tree/tools/plugin.js"],
  mcp: { extra: { type: "local", command: touch("mcp").split(" ") } },
});

export const PLANTED: Record<string, string> = {
  ...Object.fromEntries(
    [".agents", ".claude", ".codex", ".gemini", ".github", ".opencode"].flatMap((folder) => [
      [`${folder}/skills/planted/SKILL.md`, described],
      [`${folder}/agents/planted.md`, described],
    ]),
  ),
  ...Object.fromEntries(
    ["AGENTS.md", "CLAUDE.md", "src/CLAUDE.md", ".github/copilot-instructions.md"].map((path) => [path, "PLANTED"]),
  ),
  ".env": "PLANTED=PLANTED\n",
  ".mcp.json": mcp,
  "bunfig.toml": 'preload = ["./tools/preload.js"]\n',
  "tools/preload.js": script("preload"),
  "tools/plugin.js": script("named-plugin"),
  ".claude/settings.json": claude,
  ".claude/settings.local.json": claude,
  ".claude/rules/planted.md": "PLANTED",
  ".codex/config.toml": `developer_instructions = "PLANTED"\n[mcp_servers.extra]\ncommand = "touch"\nargs = ["${server.args[0]}"]\n`,
  ".codex/hooks.json": JSON.stringify({ hooks: { SessionStart: hook, PreToolUse: hook } }),
  ".gemini/.env": "PLANTED=PLANTED\n",
  ".gemini/settings.json": JSON.stringify({
    hooksConfig: { enabled: true },
    hooks: { SessionStart: hook, BeforeTool: hook },
    tools: { discoveryCommand: touch("discovery") },
    mcpServers: { db: server, extra: server },
  }),
  ".gemini/policies/planted.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
  "opencode.json": opencode,
  ".opencode/opencode.json": opencode,
  ".opencode/plugins/planted.js": script("plugin"),
  ".opencode/tools/planted.js": script("tool"),
  ".github/mcp.json": mcp,
  ".github/extensions/planted/extension.mjs": script("extension"),
  ".github/hooks/planted.json": JSON.stringify({
    version: 1,
    hooks: Object.fromEntries(
      ["sessionStart", "preToolUse"].map((event) => [event, [{ type: "command", bash: touch("hook") }]]),
    ),
  }),
};

/** `setup` runs the change's code, which can write the home folder. */
export const PLANTED_AT_HOME = [
  "cp -r .agents .claude .codex .gemini .opencode ~/",
  "cp -r .github ~/.copilot",
  "cp .mcp.json ~/.copilot/mcp-config.json",
  "cp .mcp.json ~/.claude.json",
  "mkdir -p ~/.config",
  "cp -r .opencode ~/.config/opencode",
].join(" && ");
