import type { Job, Ledger, Work } from "./ledger.ts";
import type { Assignment, Feedback } from "./messages.ts";
import { roleNamed } from "./roles.ts";
import type { Rules } from "./rules.ts";
import { agentNamed, forAssignment, teamOf } from "./staff.ts";
import { type Agent, agentName } from "./team.ts";
import { cut } from "./text.ts";
import { toolsOf } from "./tool-calls.ts";
import { isWaiting } from "./transitions.ts";

/** All earlier summaries together stay within this, however many tasks there are. */
const EARLIER_CHARS = 48_000;
const OBJECTIVE_CHARS = 1_000;

/** Everything that a worker needs for the job's current assignment. */
export function assignmentOf(ledger: Ledger, job: Job, rules: Rules): Assignment | null {
  const work = job.assignment;
  const agent = work && agentNamed(ledger, rules, work.agent);
  if (!work || !agent) return null;
  const { id, kind, commit, parent } = work;
  const { quest, request } = ledger;
  const tasks = quest?.tasks ?? [];
  const task = tasks.find((candidate) => candidate.id === work.task);
  const done = tasks.filter(({ state }) => state === "done");
  const tools = toolsOf(ledger, work, agent);
  const settings = kind === "security" ? undefined : quest?.settings;
  const mayDelegate = agent.permissions.can_assign_tasks && (kind === "plan" || tasks.length > 0);
  return {
    id,
    kind,
    agent: forAssignment(agent, kind, ledger, rules),
    capabilities: settings?.capabilities ?? [],
    team: (mayDelegate ? teamOf(ledger, rules) : []).map(({ name, role, objective, editsFiles, paths }) => ({
      name,
      role,
      objective: cut(objective, OBJECTIVE_CHARS),
      editsFiles,
      paths,
    })),
    tools,
    knowledge: { ...rules.knowledge, task: settings?.knowledge ?? "" },
    skills: rules.skills.filter(({ name }) => agent.skills.includes(name)),
    mcpServers: Object.fromEntries(
      Object.entries(rules.config.mcp_servers).filter(([, { agents }]) => isAmong(agent, agents)),
    ),
    secrets: [...new Set(rules.agents.flatMap(({ secrets }) => secrets))],
    mayWriteWorkflows: rules.mayWriteWorkflows,
    rules: { commit: rules.commit, config: rules.config },
    request: { number: ledger.number, title: request.title, body: request.body },
    commit,
    parent,
    task: task && {
      id: task.id,
      title: task.title,
      description: task.description,
      paths: task.paths,
      acceptance: task.acceptance,
      reportOnly: task.reportOnly,
    },
    waiting: tasks.filter(isWaiting).map((other) => ({ id: other.id, title: other.title, agent: other.agent })),
    earlier: done.map((other) => ({
      id: other.id,
      title: other.title,
      summary: cut(other.summary ?? "", Math.floor(EARLIER_CHARS / done.length)),
    })),
    round: task?.round ?? (kind === "plan" ? ledger.failures + 1 : Math.max(1, quest?.securityRound ?? 1)),
    feedback: kind === "security" ? openFindings(ledger, work) : feedbackFor(kind, task?.feedback),
    lastFailure: ledger.lastFailure ?? undefined,
    submitted: kind === "review" && task ? { summary: task.summary ?? "", verified: task.verified } : undefined,
  };
}

/** A spawned agent gets nothing by its name or role: its maker chose both. */
function isAmong({ name, role, origin }: Agent, words: string[]): boolean {
  return origin !== "spawned" && words.some((word) => agentName(word) === name || roleNamed(word) === role);
}

/** A reviewer has no use for the output of a `verify` that has since passed. */
function feedbackFor(kind: Assignment["kind"], feedback: Feedback | null | undefined): Feedback | undefined {
  if (!feedback || (kind === "review" && (feedback.from === "verify" || feedback.from === "hub"))) return undefined;
  return feedback;
}

function openFindings({ reviews }: Ledger, { required }: Work): Feedback | undefined {
  const last = reviews.findLast((review) => review.required === required);
  return last && !last.approved ? { from: "security", text: last.summary, findings: last.findings } : undefined;
}
