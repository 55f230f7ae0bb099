import { Plan, planProblems } from "./plan.ts";
import type { Ledger, Work } from "./ledger.ts";
import { explain } from "./schema.ts";
import type { Agent } from "./team.ts";
import { CLOSING_TOOL, TOOL_ARGUMENTS } from "./tools.ts";
import { Verdict } from "./verdict.ts";

/** Why this assignment may not make this call; empty if it may. */
export function callProblems(ledger: Ledger, work: Work, name: string, input: unknown, team: Agent[]): string[] {
  const tool = CLOSING_TOOL[work.kind];
  if (name !== tool) return [`This ${work.kind} assignment may not call "${name}". End it with ${tool}.`];
  const parsed = TOOL_ARGUMENTS[tool].safeParse(input);
  if (!parsed.success) return explain(parsed.error);
  if (work.kind === "plan") return planProblems(Plan.parse(input), team);
  if (work.kind !== "review") return [];

  const criteria = ledger.quest?.tasks.find(({ id }) => id === work.task)?.acceptance.length ?? 0;
  const given = Verdict.parse(input).evidence?.length ?? 0;
  if (criteria === 0 || given === 0 || given === criteria) return [];
  return [`evidence: give one entry for each of the ${criteria} acceptance criteria, in their order, not ${given}.`];
}
