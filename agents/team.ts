import type { Agent } from "../core/team.ts";

export const BUILT_IN_TEAM: Agent[] = [
  { name: "lead", role: "lead", objective: "Split the issue into the fewest tasks that can each be checked." },
  { name: "dev", role: "dev", objective: "Implement a task, with its tests." },
  { name: "reviewer", role: "reviewer", objective: "Judge a task's change against its acceptance criteria." },
  { name: "security", role: "security", objective: "Decide whether a commit is safe to merge." },
];
