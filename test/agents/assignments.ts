import { DEFAULT_TARGETS } from "../../agents/adapters/index.ts";
import { type Config, DEFAULT_CONFIG } from "../../core/config.ts";
import type { Assignment } from "../../core/messages.ts";
import { type Agent, type AssignmentKind, builtInAgent } from "../../core/team.ts";
import { CLOSING_TOOL } from "../../core/tools.ts";

export type AssignmentFields = Omit<Partial<Assignment>, "agent" | "task"> & {
  config?: Partial<Config>;
  agent?: Partial<Agent>;
  task?: Partial<Assignment["task"]>;
};

const ROLE_FOR = { plan: "lead", implement: "dev", review: "reviewer", security: "security" } as const;

let lastId = 0;

export function assignmentOf(
  kind: AssignmentKind,
  { config, agent, task: taskFields, ...fields }: AssignmentFields = {},
  base = "a".repeat(40),
) {
  const task = { id: "greet", title: "Greet", description: "Say hello.", paths: [], acceptance: ["It says hello"] };
  return {
    id: ++lastId,
    kind,
    agent: { ...builtInAgent(agent?.role ?? ROLE_FOR[kind], config?.targets ?? DEFAULT_TARGETS), ...agent },
    capabilities: [],
    team: [],
    knowledge: { organisation: "", repository: "", task: "" },
    skills: [],
    mcpServers: {},
    secrets: agent?.secrets ?? [],
    mayWriteWorkflows: true,
    waiting: [],
    tools: [CLOSING_TOOL[kind]],
    rules: { commit: base, config: { ...DEFAULT_CONFIG, ...config } },
    request: { number: 7, title: "Add a greeting", body: "Please." },
    commit: base,
    parent: base,
    ...((kind === "implement" || kind === "review") && { task: { ...task, reportOnly: false, ...taskFields } }),
    earlier: [],
    round: 1,
    ...fields,
  } satisfies Assignment;
}
