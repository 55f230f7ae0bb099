// Gives work to the jobs that are free, and asks for as many more as the quest can use and may have.
import { advance } from "./advance.ts";
import { accountsOf, charge, leftOf, nextDay, overdraftOf } from "./budget.ts";
import type { Context } from "./facts.ts";
import { reviewsOn, sealOf } from "./gate.ts";
import { readyTasks } from "./graph.ts";
import { isQuest, type Job, type Ledger, type QuestLedger, taskOf, type Work } from "./ledger.ts";
import { takeInbox } from "./mail.ts";
import { addErrands, addQuestsWork } from "./next-work.ts";
import { keepCalling } from "./questions.ts";
import { type Demand, roomFor, shareOf } from "./slots.ts";
import { Staffing } from "./staffing.ts";
import { isCurrent } from "./target-limits.ts";
import { issueChanges } from "./task-issues.ts";
import { cancelJobs, endJob, halt, intend, intends, lift, liveJobs, newId, underWay } from "./transitions.ts";

const KEPT_JOBS = 20;

export interface Scheduled {
  demand: Demand;
  /** When time alone will change the decision. */
  wakeAt: number | undefined;
}

export function schedule(ledger: Ledger, isUrgent: boolean, context: Context): Scheduled {
  const { now } = context;
  const { works, queue } = dueWork(ledger, context);
  const demand = fill(ledger, works, { isUrgent, waitsFor: queue.waitsFor }, context);

  const times = [
    queue.wakeAt,
    ledger.stop?.reason === "budget" && ledger.stop.scope !== "quest" ? nextDay(now) : undefined,
  ];
  if (isQuest(ledger)) {
    if (mayWork(ledger, context))
      tend(ledger, demand.wants + demand.waitsFor.length > 0 || queue.wakeAt !== undefined, context);
    if (!intends(ledger, "issues") && issueChanges(ledger).length > 0) intend(ledger, { kind: "issues" }, context);
    times.push(keepCalling(ledger, context));
  }
  postReviews(ledger, context);
  return { demand, wakeAt: times.filter((time) => time !== undefined).sort((a, b) => a - b)[0] };
}

/** Takes the steps that need no job, and lists the work that can start now. */
export function dueWork(ledger: Ledger, context: Context): { works: Work[]; queue: Staffing } {
  if (canRun(ledger, context) && !overdraftOf(ledger, context)) lift(ledger, "budget");
  if (mayWork(ledger, context) && isQuest(ledger)) advance(ledger, context);

  const queue = new Staffing(ledger, context);
  if (canRun(ledger, context)) addErrands(ledger, queue, context);
  const errands = queue.works.length;
  if (mayWork(ledger, context)) addQuestsWork(ledger, queue, context);
  const own = affordable(ledger, queue.works.slice(errands), context);
  return { works: [...queue.works.slice(0, errands), ...(mayWork(ledger, context) ? own : [])], queue };
}

function canRun({ quest }: Ledger, { rules }: Context): boolean {
  return !quest?.pausedBy && rules.blockers.length === 0 && rules.hasWorkflow;
}

function mayWork(ledger: Ledger, context: Context): boolean {
  return canRun(ledger, context) && !ledger.ended && !ledger.stop;
}

function tend(ledger: QuestLedger, hasWork: boolean, context: Context): void {
  const { quest } = ledger;
  const isMoving = hasWork || intends(ledger, "skill") || readyTasks(quest.tasks).some(({ repository }) => repository);
  if (!isMoving && quest.tasks.some(({ stop }) => stop)) {
    halt(ledger, { reason: "tasks" }, context);
  } else if (!quest.opened) {
    quest.opened = true;
    intend(ledger, { kind: "open" }, context);
  }
}

/** A chore finishes what was paid for, so only agents wait for money. */
function affordable(ledger: Ledger, works: Work[], context: Context): Work[] {
  if (works.length === 0) return works;
  const overdraft = overdraftOf(ledger, context);
  let runs = overdraft ? 0 : leftOf(accountsOf(ledger, context), "agent_runs");
  const allowed = works.filter(({ agent }) => !agent || runs-- > 0);
  if (overdraft && allowed.length + underWay(ledger).length === 0) halt(ledger, overdraft, context);
  return allowed;
}

/** How long a job may still work. Some time is kept back, to save the work. */
export function timeLeft({ claimedAt }: Job, { rules, now }: Context): number {
  const limit = rules.config.job_minutes * 60_000;
  return (claimedAt ?? now) + limit - Math.min(5 * 60_000, limit / 10) - now;
}

export function isNearLimit(job: Job, context: Context): boolean {
  return timeLeft(job, context) < Math.min(10 * 60_000, context.rules.config.job_minutes * 6_000);
}

/** A job never idles: it gets work of its own lane at once, or it ends. */
function fill(ledger: Ledger, works: Work[], asked: Pick<Demand, "isUrgent" | "waitsFor">, context: Context): Demand {
  const { others, rules, now } = context;
  const limit = context.jobLimit ?? rules.config.max_jobs;
  const wants = underWay(ledger).length + works.length;
  const demand: Demand = {
    number: ledger.number,
    since: ledger.quest?.label.at ?? 0,
    has: 0,
    wants,
    agents: [],
    ...asked,
  };
  const share = shareOf(demand, others, limit);
  const waiting = new Set(works);
  const give = (job: Job, fits: (work: Work) => boolean): void => {
    const work = [...waiting].find((each) => laneOf(each) === job.lane && fits(each));
    if (work && waiting.delete(work)) assign(ledger, job, work, context);
  };
  const idle = (): Job[] => ledger.jobs.filter(({ state, assignment }) => state === "running" && !assignment);

  for (const job of idle()) if (job.finished !== null && isNearLimit(job, context)) endJob(ledger, job, context);
  // A job sees its task through even when its slot is due to another quest, and a chore takes only a moment.
  for (const job of idle()) give(job, ({ task }) => task !== null && task === job.lastTask);
  for (const job of idle()) give(job, ({ agent, isLent }) => isLent || !agent || underWay(ledger).length < share);
  for (const job of idle()) endJob(ledger, job, context);

  const staffed: Work[] = underWay(ledger);
  for (const job of liveJobs(ledger).filter(({ state }) => state === "requested")) {
    const work = [...waiting].find((each) => laneOf(each) === job.lane);
    if (work && waiting.delete(work)) staffed.push(work);
    // While others of its lane are at work, more may be ready by the time that it starts.
    else if (!staffed.some((each) => laneOf(each) === job.lane)) cancelJobs(ledger, [job], context);
  }
  demand.has = liveJobs(ledger).length;
  let room = roomFor(demand, others, limit);
  for (const work of [...waiting].filter(({ isLent }) => isLent || room-- > 0)) {
    requestJob(ledger, work, context);
    staffed.push(work);
    demand.has++;
  }
  return {
    ...demand,
    agents: staffed.flatMap(({ agent }) => agent ?? []),
    leases: staffed.flatMap(({ agent, leases: paths }) => (agent && paths ? [{ agent, paths }] : [])),
    limits: ledger.limits.filter((each) => each.failure === "rate_limit" && isCurrent(each, now)),
  };
}

export function laneOf({ kind }: Work): Job["lane"] {
  return kind === "security" ? "security" : "work";
}

function requestJob(ledger: Ledger, work: Work, context: Context): void {
  const attempt = `${ledger.number}-${newId(ledger, context)}`;
  const awaited = new Set(ledger.intents.map(({ act }) => "attempt" in act && act.attempt));
  const over = ledger.jobs.filter((job) => job.state === "ended" && !job.parting && !awaited.has(job.attempt));
  const forgotten = new Set(over.slice(0, -KEPT_JOBS));
  const blank = {
    claimedAt: null,
    run: null,
    holder: null,
    assignment: null,
    parting: null,
    finished: null,
    lastCall: null,
    asking: null,
    lastTask: null,
  };
  const job: Job = { attempt, lane: laneOf(work), state: "requested", at: context.now, ...blank };
  ledger.jobs = [...ledger.jobs.filter((each) => !forgotten.has(each)), job];
  intend(ledger, { kind: "dispatch", attempt }, context);
  if (!context.isDetached) return;
  const broken = ledger.reviews.filter((review) => review.seal !== sealOf(review, context)).map(({ seal }) => seal);
  const journal = { read: 0, mail: ledger.quest?.messages.length ?? 0, broken };
  Object.assign(job, { state: "running", claimedAt: context.now, journal });
  assign(ledger, job, work, context);
}

export function assign(ledger: Ledger, job: Job, work: Work, context: Context): void {
  if (work.agent) charge(ledger, { agent_runs: 1 }, context);
  job.assignment = { ...work, id: ++ledger.serial };
  takeInbox(ledger, job.assignment, context.now);
  job.lastTask = work.task;
  const task = taskOf(ledger, work.task);
  if (!task || !isQuest(ledger)) return;
  task.from ??= ledger.quest.head;
  if (work.kind === "implement") task.agent = work.agent;
  for (const other of ledger.jobs) if (other.parting?.task === task.id) other.parting = null;
}

function postReviews(ledger: Ledger, context: Context): void {
  const { pull, intents } = ledger;
  const isHeard = pull && (pull.open || ledger.bypassedBy);
  for (const { head, mergeBase, required, postedOn } of isHeard ? reviewsOn(ledger, pull, context) : []) {
    const isIntended = intents.some(({ act }) => act.kind === "review" && act.required === required);
    if (postedOn !== pull?.number && !isIntended) {
      intend(ledger, { kind: "review", head, mergeBase, required }, context);
    }
  }
}
