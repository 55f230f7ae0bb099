// The team's cards, and all that the pages know about roles.
import { roleTemplate } from "../../agents/prompt.ts";
import { DEFAULT_ROLE, type Role, ROLE_NAMES, ROLES } from "../../core/roles.ts";
import type { Rules } from "../../core/rules.ts";
import type { Target } from "../../core/target.ts";
import { agentsCalled } from "../../core/team.ts";
import type { Digest } from "./digest.ts";
import type { AgentCard, Meta, TeamView } from "./model.ts";
import type { Place } from "./viewer.ts";

const VARIANTS = {
  violet: "#8b5cf6",
  blue: "#3b82f6",
  pink: "#ec4899",
  slate: "#64748b",
  green: "#22a355",
  teal: "#14b8a6",
  amber: "#e08a00",
  indigo: "#6366f1",
};
const LABELS: Partial<Record<Role, string>> = { qa: "QA", devops: "DevOps" };

export function meta(): Meta {
  return {
    roles: ROLE_NAMES.map((id) => {
      const { description, permissions, editsFiles, colour } = ROLES[id];
      const display = { label: LABELS[id] ?? id.replace(/^./, (first) => first.toUpperCase()), variant: colour };
      const template = roleTemplate(id);
      return { id, description, permissions: { ...permissions, edits_files: editsFiles }, display, template };
    }),
    defaultRole: DEFAULT_ROLE,
    variants: VARIANTS,
    permissions: [
      { id: "edits_files", label: "Edits files" },
      { id: "can_create_tasks", label: "Creates tasks" },
      { id: "can_assign_tasks", label: "Assigns tasks" },
      { id: "can_approve", label: "Approves" },
      { id: "can_create_agents", label: "Creates agents" },
      { id: "can_manage_own_skills", label: "Manages its skills" },
      { id: "max_subtask_depth", label: "Subtask depth" },
    ],
  };
}

type Profile = Omit<AgentCard, "presence" | "doing" | "load">;

export function teamView({ name, canWrite }: Place, rules: Rules, digests: Digest[]): TeamView {
  const live = digests.filter(({ row, acting }) => acting.length > 0 || (row && row.state !== "finished"));
  const cardOf = (profile: Profile, most: number | null, among: Digest[]): AgentCard => {
    const doing = among.flatMap(({ number, acting }) =>
      acting.flatMap(({ agent, kind, task }) => (agent === profile.name ? [{ quest: number, kind, task }] : [])),
    );
    const queued = among
      .flatMap((digest) => digest.queued)
      .filter((word) => (agentsCalled(rules.agents, word)[0]?.name ?? word) === profile.name).length;
    const isWaiting = among.some(({ row }) => row?.needs.some(({ agent }) => agent === profile.name));
    const atRest = isWaiting ? "waiting" : profile.targets.length > 0 ? "idle" : "unavailable";
    const presence = doing.length > 0 ? "working" : atRest;
    return { ...profile, presence, doing, load: { running: doing.length, queued, most } };
  };
  const members = rules.agents.map((agent) => {
    const { name, role, objective, source, permissions, editsFiles, targets, maxParallel } = agent;
    const may = { ...permissions, edits_files: editsFiles };
    return cardOf({ name, role, objective, source, permissions: may, targets: namesOf(targets) }, maxParallel, live);
  });
  const spawned = live.flatMap((digest) =>
    digest.spawned.map(({ name, role, objective, permissions, by }) => {
      const parent = rules.agents.find((agent) => agent.name === by);
      const may = { ...permissions, edits_files: ROLES[role].editsFiles };
      const targets = namesOf(parent?.targets ?? rules.config.targets);
      const source = `spawned by ${by} for #${digest.number}`;
      return cardOf({ name, role, objective, source, permissions: may, targets }, null, [digest]);
    }),
  );
  const errors = rules.problems.filter(({ severity }) => severity === "error").slice(0, 10);
  const problems = errors.map(({ file, line, message }) => `${file}:${line}: ${message}`);
  return { repository: name, canWrite, agents: [...members, ...spawned], problems };
}

function namesOf(targets: Target[]): string[] {
  return targets.flatMap(({ cli, provider, model, enabled }) =>
    enabled === false ? [] : [[cli, provider?.join(", "), model].filter(Boolean).join(" / ")],
  );
}
