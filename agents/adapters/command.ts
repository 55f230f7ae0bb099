import { PROTOCOLS } from "../../core/target.ts";
import { CREDENTIALS } from "./credentials.ts";
import { type Adapter, classifyByCode, namesRules, ownArgv } from "./adapter.ts";

/** What holds for any program that a target names with `argv`. */
export const OWN_PROGRAM = {
  credentials: CREDENTIALS,
  protocols: [...PROTOCOLS],
  generic: true,
  resumes: false,
  needsRules: ({ argv = [] }) => namesRules(argv),
} satisfies Partial<Adapter>;

/** Any program. Its tool list is advice. */
export const command: Adapter = {
  cli: "command",
  ...OWN_PROGRAM,
  door: "shell",
  capabilities: ["directories"],
  buildInvocation: ({
    assignment,
    target: { argv = [], model },
    prompt,
    program,
    rules,
    tools,
    mcpServers,
    directories,
    logins,
  }) => ({
    argv: ownArgv(argv, program, rules),
    env: {
      ...Object.fromEntries(logins.flatMap(({ env }) => Object.entries(env))),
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
  parseLine: (text) => [{ type: "activity", text }, ...(text.trim() ? [{ type: "text" as const, text }] : [])],
  classifyExit: classifyByCode,
};
