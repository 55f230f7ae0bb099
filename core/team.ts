export const ASSIGNMENT_KINDS = ["plan", "implement", "review", "security"] as const;
export type AssignmentKind = (typeof ASSIGNMENT_KINDS)[number];

export const ROLES = ["lead", "dev", "reviewer", "security"] as const;
export type Role = (typeof ROLES)[number];

export interface Agent {
  name: string;
  role: Role;
  objective: string;
}

export const ROLE_FOR: Record<AssignmentKind, Role> = {
  plan: "lead",
  implement: "dev",
  review: "reviewer",
  security: "security",
};

export function agentFor(team: Agent[], kind: AssignmentKind, name?: string): Agent {
  const fitting = team.filter(({ role }) => role === ROLE_FOR[kind]);
  const agent = fitting.find((candidate) => candidate.name === name) ?? fitting[0];
  if (!agent) throw new Error(`The team has no agent with the role ${ROLE_FOR[kind]}.`);
  return agent;
}
