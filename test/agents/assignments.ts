import { BUILT_IN_TEAM } from "../../agents/team.ts";
import { type Config, DEFAULT_CONFIG } from "../../core/config.ts";
import type { Assignment } from "../../core/messages.ts";
import { agentFor, type AssignmentKind } from "../../core/team.ts";
import { CLOSING_TOOL } from "../../core/tools.ts";

export type AssignmentFields = Partial<Assignment> & { config?: Partial<Config> };

let lastId = 0;

export function assignmentOf(
  kind: AssignmentKind,
  { config, ...fields }: AssignmentFields = {},
  base = "a".repeat(40),
) {
  const task = { id: "greet", title: "Greet", description: "Say hello.", paths: [], acceptance: ["It says hello"] };
  return {
    id: ++lastId,
    kind,
    agent: agentFor(BUILT_IN_TEAM, kind),
    team: BUILT_IN_TEAM,
    tools: [CLOSING_TOOL[kind]],
    rules: { commit: base, config: { ...DEFAULT_CONFIG, ...config } },
    request: { number: 7, title: "Add a greeting", body: "Please." },
    commit: base,
    parent: base,
    ...((kind === "implement" || kind === "review") && { task }),
    earlier: [],
    round: 1,
    ...fields,
  } satisfies Assignment;
}
