import { type Adapter, classifyByCode, type Credential, namesRules, withRules } from "./adapter.ts";

/** Any program. It may use whichever model keys the job has, and needs none. */
export function command(credentials: Credential[]): Adapter {
  return {
    cli: "command",
    credentials,
    door: "shell",
    capabilities: ["directories"],
    check: ({ argv }) =>
      argv?.[0]
        ? []
        : [{ key: "argv", message: '`cli: command` needs a program, such as `argv: [node, "{repo}/agent.js"]`' }],
    detect: () => ({ usable: true }),
    needsRules: ({ argv = [] }) => namesRules(argv),
    buildInvocation: ({ assignment, target: { argv = [], model }, prompt, rules, tools, mcpServers, directories }) => ({
      argv: withRules(argv, rules),
      env: {
        QUESTLINE_ASSIGNMENT: assignment.kind,
        QUESTLINE_AGENT: assignment.agent.name,
        QUESTLINE_ROLE: assignment.agent.role,
        QUESTLINE_TASK: assignment.task?.id ?? "",
        QUESTLINE_ROUND: String(assignment.round),
        QUESTLINE_TOOLS: tools.join(","),
        QUESTLINE_MCP_SERVERS: JSON.stringify(mcpServers),
        QUESTLINE_DIRECTORIES: JSON.stringify(directories),
        ...(model && { QUESTLINE_MODEL: model }),
      },
      stdin: prompt,
    }),
    parseLine: (text) => [{ type: "activity", text }],
    classifyExit: classifyByCode,
  };
}
