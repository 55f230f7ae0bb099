import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { keyword, line, listOf, optional, prose } from "./schema.ts";

export const TaskId = z.preprocess(
  (id) => (typeof id === "number" ? String(id) : id),
  z
    .string()
    .trim()
    // Not a `pattern` in the tool's JSON schema, because model APIs differ on Unicode classes.
    .refine(
      (id) => /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(id),
      "must be up to 64 letters, digits, dots, dashes or underscores",
    ),
);

export const PlannedTask = z.object({
  id: TaskId.describe("A short name, unique in the plan"),
  title: line(LIMITS.titleChars).describe("An imperative sentence; it becomes the commit's subject"),
  description: prose(LIMITS.textChars).describe("All that an agent who has not seen your work needs to know"),
  role: optional(z.string().max(100)).describe("The role to give it to, if you name no agent; dev by default"),
  agent: optional(z.string().max(100)).describe("The name of the agent to give it to"),
  repository: optional(z.string().max(200)).describe("Only for work in another repository: its owner/name"),
  report_only: optional(z.boolean()).describe("Its result is a report that is posted on the issue; it changes no file"),
  depends_on: optional(listOf(TaskId, LIMITS.tasks)).describe("Ids of the tasks that must be done first"),
  paths: optional(listOf(z.string().max(1_000), 100)).describe("Files or globs that the task will change"),
  acceptance: optional(listOf(line(1_000), LIMITS.criteria)).describe("Criteria that a reviewer can check"),
});
export type PlannedTask = z.infer<typeof PlannedTask>;

export const Plan = z.object({
  tasks: z.array(PlannedTask).max(LIMITS.tasks).default([]),
  assumptions: optional(listOf(line(500), 20)).describe("What the request left open, and what you took it to mean"),
  conclusion: optional(
    z.object({ outcome: keyword(["already_done", "cannot_reproduce"]), reason: prose(LIMITS.textChars) }),
  ).describe("In place of tasks, when there is nothing to build. The reason says what you tried and saw"),
});
export type Plan = z.infer<typeof Plan>;

interface Node {
  id: string;
  dependsOn: string[];
}

/** Every reason at once, so that the lead can fix the plan in one go. `existing` are the quest's other tasks. */
export function graphProblems(tasks: PlannedTask[], existing: Node[] = []): string[] {
  const problems: string[] = [];
  const ids = new Set(existing.map(({ id }) => id));
  for (const { id } of tasks) {
    if (ids.has(id)) problems.push(`Two tasks have the id "${id}". Give each its own.`);
    ids.add(id);
  }
  for (const { id, depends_on = [] } of tasks) {
    for (const unknown of depends_on.filter((other) => !ids.has(other))) {
      problems.push(`Task "${id}" depends on "${unknown}", which is not in the plan.`);
    }
  }
  const cycle = findCycle([...tasks.map(({ id, depends_on = [] }) => ({ id, dependsOn: depends_on })), ...existing]);
  if (cycle) problems.push(`The dependencies form a cycle: ${cycle.join(" -> ")}. Remove one of them.`);
  return problems;
}

function findCycle(nodes: Node[]): string[] | undefined {
  const dependencies = new Map(nodes.map(({ id, dependsOn }) => [id, dependsOn]));
  const cleared = new Set<string>();
  const visit = (id: string, trail: string[]): string[] | undefined => {
    if (cleared.has(id)) return undefined;
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    for (const next of dependencies.get(id) ?? []) {
      const cycle = visit(next, [...trail, id]);
      if (cycle) return cycle;
    }
    cleared.add(id);
    return undefined;
  };
  return nodes.map(({ id }) => visit(id, [])).find(Boolean);
}
