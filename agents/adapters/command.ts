import { type Adapter, classifyByCode, type Credential } from "./adapter.ts";

const RULES = "{repo}";

/** Any program. It may use whichever model keys the job has, and needs none. */
export function command(credentials: Credential[]): Adapter {
  return {
    cli: "command",
    credentials,
    capabilities: { tools: "shell" },
    check: ({ argv }) =>
      argv?.[0]
        ? []
        : [{ key: "argv", message: '`cli: command` needs a program, such as `argv: [node, "{repo}/agent.js"]`' }],
    detect: () => ({ usable: true }),
    needsRules: ({ argv = [] }) => argv.some((word) => word.includes(RULES)),
    buildInvocation: ({ assignment, target: { argv = [], model }, prompt, rules }) => ({
      argv: argv.map((word) => word.replaceAll(RULES, () => rules ?? RULES)),
      env: {
        QUESTLINE_ASSIGNMENT: assignment.kind,
        QUESTLINE_ROLE: assignment.agent.role,
        QUESTLINE_TASK: assignment.task?.id ?? "",
        QUESTLINE_ROUND: String(assignment.round),
        ...(model && { QUESTLINE_MODEL: model }),
      },
      stdin: prompt,
    }),
    parseLine: (text) => [{ type: "activity", text }],
    classifyExit: classifyByCode,
  };
}
