import type { Rules } from "./facts.ts";
import type { Job, Ledger } from "./ledger.ts";
import type { Assignment, Feedback } from "./messages.ts";
import { agentFor, ROLE_FOR } from "./team.ts";
import { cut } from "./text.ts";
import { CLOSING_TOOL } from "./tools.ts";

/** All earlier summaries together stay within this, however many tasks there are. */
const EARLIER_CHARS = 24_000;

/** Everything that a worker needs for the job's current assignment. */
export function assignmentOf(ledger: Ledger, job: Job, rules: Rules): Assignment | null {
  if (!job.assignment) return null;
  const { id, kind, commit, parent } = job.assignment;
  const tasks = ledger.quest?.tasks ?? [];
  const task = tasks.find((candidate) => candidate.id === job.assignment?.task);
  const done = tasks.filter(({ state }) => state === "done");
  const { title, body } = ledger.request;
  return {
    id,
    kind,
    agent: agentFor(rules.team, kind, task?.agent),
    team: rules.team.filter(({ role }) => role === ROLE_FOR.implement),
    tools: [CLOSING_TOOL[kind]],
    rules: { commit: rules.commit, config: rules.config },
    request: { number: ledger.number, title, body },
    commit,
    parent,
    task: task && {
      id: task.id,
      title: task.title,
      description: task.description,
      paths: task.paths,
      acceptance: task.acceptance,
    },
    earlier: done.map((other) => ({
      id: other.id,
      title: other.title,
      summary: cut(other.summary ?? "", Math.floor(EARLIER_CHARS / done.length)),
    })),
    round: task?.round ?? (kind === "plan" ? ledger.failures + 1 : Math.max(1, ledger.quest?.securityRound ?? 1)),
    feedback: kind === "security" ? openFindings(ledger) : feedbackFor(kind, task?.feedback),
    lastFailure: ledger.lastFailure ?? undefined,
    submitted: kind === "review" && task ? { summary: task.summary ?? "", verified: task.verified } : undefined,
  };
}

/** A reviewer has no use for the output of a `verify` that has since passed. */
function feedbackFor(kind: Assignment["kind"], feedback: Feedback | null | undefined): Feedback | undefined {
  if (!feedback || (kind === "review" && (feedback.from === "verify" || feedback.from === "hub"))) return undefined;
  return feedback;
}

function openFindings({ reviews }: Ledger): Feedback | undefined {
  const last = reviews.at(-1);
  return last && !last.approved ? { from: "security", text: last.summary, findings: last.findings } : undefined;
}
