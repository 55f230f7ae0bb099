// Works out what comes next, and who does it.
import type { Context } from "./facts.ts";
import { type Candidate, reviewOf } from "./gate.ts";
import { isQuest, type Job, type Ledger, type QuestLedger, type Review, type Work } from "./ledger.ts";
import { agentFor } from "./team.ts";
import { cut, oneLine } from "./text.ts";
import { end, endJob, halt, intend, intends, isUnfinished, liveJobs, newId, newTask } from "./transitions.ts";
import { LIMITS } from "./limits.ts";

const KEPT_JOBS = 50;

export function schedule(ledger: Ledger, context: Context): void {
  const { problems, hasWorkflow, config } = context.rules;
  const mayWork = !ledger.ended && !ledger.stop && problems.length === 0 && hasWorkflow;
  if (mayWork && isQuest(ledger) && !ledger.quest.opened) {
    ledger.quest.opened = true;
    intend(ledger, { kind: "open" }, context);
  }
  let [job] = liveJobs(ledger);
  if (!job?.assignment) {
    let work = mayWork ? nextWork(ledger, context) : null;
    if (work && ledger.spent >= config.budget.agent_runs) {
      halt(ledger, { reason: "budget" }, context);
      work = null;
    }
    // A job never idles: it gets work of its own lane at once, or it ends.
    if (job?.state === "running" && (!work || job.lane !== laneOf(work))) {
      endJob(ledger, job);
      job = undefined;
    }
    if (work && !job) requestJob(ledger, laneOf(work), context);
    else if (work && job?.state === "running") assign(ledger, job, work);
  }
  postReview(ledger, context);
}

function laneOf({ kind }: Work): Job["lane"] {
  return kind === "security" ? "security" : "work";
}

function requestJob(ledger: Ledger, lane: Job["lane"], context: Context): void {
  const attempt = `${ledger.number}-${newId(ledger, context)}`;
  ledger.jobs = [
    ...ledger.jobs.slice(1 - KEPT_JOBS),
    { attempt, lane, state: "requested", at: context.now, run: null, holder: null, assignment: null, finished: null },
  ];
  intend(ledger, { kind: "dispatch", attempt }, context);
}

function assign(ledger: Ledger, job: Job, work: Work): void {
  ledger.spent++;
  job.assignment = { ...work, id: ++ledger.serial };
}

/** The commit that security is to judge, once there is one. */
export function candidateOf({ quest, pull, wanted }: Ledger): Candidate | null {
  if (!quest) return pull && pull.head === wanted ? { head: pull.head, mergeBase: pull.mergeBase } : null;
  if (quest.tasks.length === 0 || quest.tasks.some(isUnfinished)) return null;
  return { head: quest.head.commit, mergeBase: pull?.mergeBase ?? quest.start.commit };
}

function nextWork(ledger: Ledger, context: Context): Work | null {
  const candidate = candidateOf(ledger);
  if (!candidate) return isQuest(ledger) ? taskWork(ledger) : null;
  if (isQuest(ledger) && ledger.quest.head.tree === ledger.quest.start.tree && !ledger.pull) {
    end(ledger, "unchanged", context);
    return null;
  }
  const review = reviewOf(ledger, candidate, context);
  if (!review) return { kind: "security", task: null, commit: candidate.head, parent: candidate.mergeBase };
  if (!isQuest(ledger)) return null;
  if (review.approved) deliver(ledger, context);
  else if (ledger.quest.securityRound < context.rules.config.max_rounds) return repair(ledger, review, context);
  else halt(ledger, { reason: "findings", dispute: null }, context);
  return null;
}

function taskWork({ quest }: QuestLedger): Work | null {
  const { tasks, head } = quest;
  if (tasks.length === 0) return { kind: "plan", task: null, commit: head.commit, parent: head.commit };
  const waiting = new Set(tasks.filter(isUnfinished).map(({ id }) => id));
  const task = tasks.find(({ id, dependsOn }) => waiting.has(id) && !dependsOn.some((other) => waiting.has(other)));
  if (!task) return null;
  task.from ??= head;
  return {
    kind: task.state === "review" ? "review" : "implement",
    task: task.id,
    commit: (task.work ?? task.from).commit,
    parent: task.from.commit,
  };
}

function repair(ledger: QuestLedger, { summary, findings }: Review, context: Context): Work | null {
  const { quest } = ledger;
  quest.securityRound++;
  const taken = new Set(quest.tasks.map(({ id }) => id));
  let serial = 1;
  while (taken.has(`security-${serial}`)) serial++;
  quest.tasks.push(
    newTask({
      id: `security-${serial}`,
      title: "Fix what the security review found",
      description: "The security review asked for changes. Fix its findings, and change nothing else.",
      agent: agentFor(context.rules.team, "implement").name,
      acceptance: (findings.length > 0 ? findings.map(({ message }) => message) : [summary])
        .slice(0, LIMITS.criteria)
        .map((text) => cut(`Fixed: ${oneLine(text)}`, 1_000)),
      repairs: findings,
      feedback: { from: "security", text: summary, findings },
    }),
  );
  return taskWork(ledger);
}

export function protectedPaths({ quest }: QuestLedger): string[] {
  return [...new Set(quest.tasks.flatMap((task) => task.protected))];
}

function deliver(ledger: QuestLedger, context: Context): void {
  const { quest } = ledger;
  const { commit } = quest.head;
  if (intends(ledger, "deliver") || (ledger.pull && quest.delivered === commit)) return;
  if (quest.allowed !== commit && protectedPaths(ledger).length > 0) halt(ledger, { reason: "protected" }, context);
  else intend(ledger, { kind: "deliver", commit }, context);
}

function postReview(ledger: Ledger, context: Context): void {
  const { pull } = ledger;
  const review = pull?.open ? reviewOf(ledger, pull, context) : undefined;
  if (!pull || !review || review.postedOn === pull.number || intends(ledger, "review")) return;
  intend(ledger, { kind: "review", head: review.head, mergeBase: review.mergeBase }, context);
}
