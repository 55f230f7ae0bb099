// Gives the next piece of work to a job, or asks for a job to do it.
import type { Context } from "./facts.ts";
import { reviewsOn } from "./gate.ts";
import { isQuest, type Job, type Ledger, type Work } from "./ledger.ts";
import { nextWork } from "./next-work.ts";
import { budgetForTask } from "./task-settings.ts";
import { endJob, halt, intend, liveJobs, newId } from "./transitions.ts";

const KEPT_JOBS = 50;

export function schedule(ledger: Ledger, context: Context): void {
  const { rules } = context;
  const mayWork = (): boolean => !ledger.ended && !ledger.stop && rules.blockers.length === 0 && rules.hasWorkflow;
  const budget = ledger.quest ? budgetForTask(ledger.quest.settings, rules) : rules.config.budget.agent_runs;
  let [job] = liveJobs(ledger);
  if (!job?.assignment) {
    let work = mayWork() ? nextWork(ledger, context) : null;
    if (work && ledger.spent >= budget) {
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
  if (mayWork() && isQuest(ledger) && !ledger.quest.opened) {
    ledger.quest.opened = true;
    intend(ledger, { kind: "open" }, context);
  }
  postReviews(ledger, context);
}

function laneOf({ kind }: Work): Job["lane"] {
  return kind === "security" ? "security" : "work";
}

function requestJob(ledger: Ledger, lane: Job["lane"], context: Context): void {
  const attempt = `${ledger.number}-${newId(ledger, context)}`;
  ledger.jobs = [
    ...ledger.jobs.slice(1 - KEPT_JOBS),
    {
      attempt,
      lane,
      state: "requested",
      at: context.now,
      run: null,
      holder: null,
      assignment: null,
      finished: null,
      lastCall: null,
    },
  ];
  intend(ledger, { kind: "dispatch", attempt }, context);
}

function assign(ledger: Ledger, job: Job, work: Work): void {
  ledger.spent++;
  job.assignment = { ...work, id: ++ledger.serial };
}

function postReviews(ledger: Ledger, context: Context): void {
  const { pull, intents } = ledger;
  for (const review of pull?.open ? reviewsOn(ledger, pull, context) : []) {
    const { head, mergeBase, required, postedOn } = review;
    const isIntended = intents.some(({ act }) => act.kind === "review" && act.required === required);
    if (postedOn !== pull?.number && !isIntended)
      intend(ledger, { kind: "review", head, mergeBase, required }, context);
  }
}
