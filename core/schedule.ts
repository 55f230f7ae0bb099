// Gives work to the jobs that are free, and asks for as many more as the quest can use and may have.
import { advance } from "./advance.ts";
import type { Context } from "./facts.ts";
import { reviewsOn } from "./gate.ts";
import { readyTasks } from "./graph.ts";
import { isQuest, type Job, type Ledger, taskOf, type Work } from "./ledger.ts";
import { nextWork, type Queue } from "./next-work.ts";
import { type Demand, roomFor, shareOf } from "./slots.ts";
import { issueChanges } from "./task-issues.ts";
import { budgetForTask } from "./task-settings.ts";
import { cancelJobs, endJob, halt, intend, intends, liveJobs, newId, underWay } from "./transitions.ts";

const KEPT_JOBS = 20;

export function schedule(ledger: Ledger, isUrgent: boolean, context: Context): Demand {
  const { rules } = context;
  const mayWork = (): boolean =>
    !ledger.ended && !ledger.stop && !ledger.quest?.pausedBy && rules.blockers.length === 0 && rules.hasWorkflow;
  if (mayWork() && isQuest(ledger)) advance(ledger, context);
  const queue = mayWork() ? withinBudget(ledger, context) : undefined;
  const demand = fill(ledger, queue && mayWork() ? queue : { works: [], waitsFor: [] }, isUrgent, context);
  if (isQuest(ledger)) {
    const { quest } = ledger;
    const isMoving =
      demand.wants + demand.waitsFor.length > 0 ||
      intends(ledger, "skill") ||
      readyTasks(quest.tasks).some(({ repository }) => repository);
    if (mayWork() && !isMoving && quest.tasks.some(({ stop }) => stop)) halt(ledger, { reason: "tasks" }, context);
    if (mayWork() && !quest.opened) {
      quest.opened = true;
      intend(ledger, { kind: "open" }, context);
    }
    if (!intends(ledger, "issues") && issueChanges(ledger).length > 0) intend(ledger, { kind: "issues" }, context);
  }
  postReviews(ledger, context);
  return demand;
}

function withinBudget(ledger: Ledger, context: Context): Queue {
  const { rules } = context;
  const budget = ledger.quest ? budgetForTask(ledger.quest.settings, rules) : rules.config.budget.agent_runs;
  const busy = underWay(ledger).length;
  const { works, waitsFor } = nextWork(ledger, rules.config.max_parallel - busy, context);
  let left = budget - ledger.spent;
  const affordable = works.filter(({ agent }) => !agent || left-- > 0);
  if (works.length > 0 && affordable.length + busy === 0) halt(ledger, { reason: "budget" }, context);
  return { works: affordable, waitsFor };
}

/** A job never idles: it gets work of its own lane at once, or it ends. */
function fill(ledger: Ledger, { works, waitsFor }: Queue, isUrgent: boolean, context: Context): Demand {
  const { others, rules } = context;
  const limit = rules.config.max_jobs;
  const wants = underWay(ledger).length + works.length;
  const since = ledger.quest?.label.at ?? 0;
  const demand: Demand = { number: ledger.number, isUrgent, since, has: 0, wants, agents: [], waitsFor };
  const share = shareOf(demand, others, limit);
  const waiting = new Set(works);
  const give = (job: Job, fits: (work: Work) => boolean): void => {
    const work = [...waiting].find((each) => laneOf(each) === job.lane && fits(each));
    if (work && waiting.delete(work)) assign(ledger, job, work);
  };
  const idle = (): Job[] => ledger.jobs.filter(({ state, assignment }) => state === "running" && !assignment);

  // A job sees its task through even when its slot is due to another quest, and a chore takes only a moment.
  for (const job of idle()) give(job, ({ task }) => task !== null && task === job.lastTask);
  for (const job of idle()) give(job, ({ agent }) => !agent || underWay(ledger).length < share);
  for (const job of idle()) endJob(ledger, job);

  const staffed = [...underWay(ledger)] as Work[];
  for (const job of liveJobs(ledger).filter(({ state }) => state === "requested")) {
    const work = [...waiting].find((each) => laneOf(each) === job.lane);
    if (work && waiting.delete(work)) staffed.push(work);
    // While others of its lane are at work, more may be ready by the time that it starts.
    else if (!staffed.some((each) => laneOf(each) === job.lane)) cancelJobs(ledger, [job], context);
  }
  demand.has = liveJobs(ledger).length;
  for (const work of [...waiting].slice(0, roomFor(demand, others, limit))) {
    requestJob(ledger, laneOf(work), context);
    staffed.push(work);
    demand.has++;
  }
  return { ...demand, agents: staffed.flatMap(({ agent }) => agent ?? []) };
}

function laneOf({ kind }: Work): Job["lane"] {
  return kind === "security" ? "security" : "work";
}

function requestJob(ledger: Ledger, lane: Job["lane"], context: Context): void {
  const attempt = `${ledger.number}-${newId(ledger, context)}`;
  const awaited = new Set(ledger.intents.map(({ act }) => "attempt" in act && act.attempt));
  const over = ledger.jobs.filter((job) => job.state === "ended" && !job.parting && !awaited.has(job.attempt));
  const forgotten = new Set(over.slice(0, -KEPT_JOBS));
  const blank = {
    run: null,
    holder: null,
    assignment: null,
    parting: null,
    finished: null,
    lastCall: null,
    lastTask: null,
  };
  ledger.jobs = [
    ...ledger.jobs.filter((job) => !forgotten.has(job)),
    { attempt, lane, state: "requested", at: context.now, ...blank },
  ];
  intend(ledger, { kind: "dispatch", attempt }, context);
}

function assign(ledger: Ledger, job: Job, work: Work): void {
  if (work.agent) ledger.spent++;
  job.assignment = { ...work, id: ++ledger.serial };
  job.lastTask = work.task;
  const task = taskOf(ledger, work.task);
  if (!task || !isQuest(ledger)) return;
  task.from ??= ledger.quest.head;
  if (work.kind === "implement") task.agent = work.agent;
  for (const other of ledger.jobs) if (other.parting?.task === task.id) other.parting = null;
}

function postReviews(ledger: Ledger, context: Context): void {
  const { pull, intents } = ledger;
  for (const { head, mergeBase, required, postedOn } of pull?.open ? reviewsOn(ledger, pull, context) : []) {
    const isIntended = intents.some(({ act }) => act.kind === "review" && act.required === required);
    if (postedOn !== pull?.number && !isIntended) {
      intend(ledger, { kind: "review", head, mergeBase, required }, context);
    }
  }
}
