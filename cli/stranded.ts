// Finds the agents that no target could run, before a quest has paid for the work that comes before theirs.
import { candidatesFor } from "../agents/adapters/candidates.ts";
import type { Problem, Team } from "../agents/loader/index.ts";
import { workflowSecrets } from "../agents/workflow-secrets.ts";
import type { Assignment } from "../core/messages.ts";
import { CONFIG_PATH } from "../core/names.ts";

/** If the secrets named in `keys` are set. */
export function strandedAgents({ config, agents }: Team, keys: string[]): { name: string; why: string }[] {
  const secrets = Object.fromEntries(keys.map((name) => [name, "set"]));
  return agents.flatMap((agent) => {
    // The worker's own choice, which reads no more of an assignment than this.
    const kind = agent.role === "security" ? "security" : agent.editsFiles ? "implement" : "review";
    const assignment = { agent, kind, capabilities: [], rules: { config } } as unknown as Assignment;
    const { candidates, unfit } = candidatesFor(assignment, secrets);
    return candidates.length > 0 ? [] : { name: agent.name, why: unfit.join(" ") };
  });
}

/** Those that no secret would help. */
export function strandedProblems(team: Team): Problem[] {
  const stranded = strandedAgents(team, workflowSecrets(team.config, team.agents));
  return [...Map.groupBy(stranded, ({ why }) => why)].map(([why, agents]) => ({
    file: CONFIG_PATH,
    line: 1,
    severity: "warning",
    message: `No target can run ${agents.map(({ name }) => name).join(", ")}, whatever keys are set. ${why}`,
  }));
}
