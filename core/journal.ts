// A job that cannot reach the hub decides its own next step on a copy of the ledger, and writes down what it did.
// The hub later takes the same steps on the real ledger, and keeps none that it would not have asked for.
import * as z from "zod";
import type { Context, Facts } from "./facts.ts";
import { lastReview, sealOf } from "./gate.ts";
import { type Act, type Job, type Ledger, taskOf, type Work } from "./ledger.ts";
import { isUnreadBy } from "./mail.ts";
import { Checkpoint, Finish, ToolCall } from "./messages.ts";
import { jobOf, receive, type Report } from "./reports.ts";
import { assign, dueWork, isNearLimit, laneOf } from "./schedule.ts";
import { endJob, intends, liveJobs } from "./transitions.ts";

/** `about` and `next` are signatures: of the work that the entry belongs to, and of what the job then took up. */
const common = { at: z.number(), about: z.string() };
export const Entry = z.discriminatedUnion("kind", [
  z.object({ ...common, kind: z.literal("tool"), call: ToolCall }),
  z.object({ ...common, kind: z.literal("checkpoint"), checkpoint: Checkpoint }),
  z.object({ ...common, kind: z.literal("finish"), finish: Finish, next: z.string().nullable() }),
]);
export type Entry = z.infer<typeof Entry>;

/** One artifact. */
export const Part = z.object({ protocol: z.number(), entries: z.array(Entry) });
export type Part = z.infer<typeof Part>;

/** Picks a job's next work from all that is due. */
export type Choice = (works: Work[], ledger: Ledger, job: Job, context: Context) => Work | undefined;

/** Nobody hears of these before the job has ended. */
const URGENT: Act["kind"][] = ["ask", "request", "say", "notice", "delegate"];

/** What makes two assignments the same work. The worker and the hub make their own commits, so it goes by their trees. */
export function signatureOf(ledger: Ledger, work: Work, context: Context): string {
  const { kind, agent, errand, required, commit, parent, onto } = work;
  const task = taskOf(ledger, work.task);
  const known = kind === "security" ? [] : [ledger.quest?.head, task?.from, task?.work];
  // An implementation replaces what it began on with each checkpoint.
  const trees = [kind === "implement" ? parent : commit, parent, onto?.commit].map(
    (id) => known.find((each) => each?.commit === id)?.tree ?? id,
  );
  // A re-review takes the last one as read.
  const last = required === undefined ? undefined : lastReview(ledger, required, context);
  const since = last && [last.head, last.mergeBase, last.approved, last.findings.map(({ message }) => message)];
  return JSON.stringify([kind, agent, task?.id, task?.round, errand, required, trees, since]);
}

/** A job sees its task through. It takes up other work only when that is all there is, so none waits for it or crosses it. */
export const workersChoice: Choice = (works, ledger, job, context) => {
  const isAlone = liveJobs(ledger).length === 1;
  const own = works.find(({ kind, task }) => task !== null && task === job.lastTask && (isAlone || kind !== "merge"));
  const isOnly = isAlone && works.length === 1 && !URGENT.some((kind) => intends(ledger, kind));
  const work = own ?? (isOnly ? works[0] : undefined);
  if (!work || laneOf(work) !== job.lane || isNearLimit(job, context)) return undefined;
  const later = ledger.quest?.messages.slice(job.journal?.mail) ?? [];
  return later.some((message) => isUnreadBy(message, work)) ? undefined : work;
};

export function choiceOf(signature: string): Choice {
  return (works, ledger, job, context) =>
    works.find((work) => laneOf(work) === job.lane && signatureOf(ledger, work, context) === signature);
}

/** One report, without people's acts and without other jobs. With no `choose`, a job that has finished ends. */
export function relive(
  stored: Ledger,
  report: Report,
  facts: Pick<Facts, "trunk">,
  context: Context,
  choose?: Choice,
): Ledger {
  const ledger = structuredClone(stored);
  receive(ledger, report, facts, context);
  const job = jobOf(ledger, report);
  if (job.state !== "running" || job.assignment) return ledger;
  const work = choose?.(dueWork(ledger, context).works, ledger, job, context);
  if (work) assign(ledger, job, work, context);
  else endJob(ledger, job, context);
  return ledger;
}

/** For a worker, whose `seal` is not the hub's. */
export function resealed(ledger: Ledger, { journal }: Job, context: Context): Ledger {
  const sound = ledger.reviews.filter(({ seal }) => !journal?.broken.includes(seal));
  return { ...ledger, reviews: sound.map((review) => ({ ...review, seal: sealOf(review, context) })) };
}

export function partName(number: number, { entries }: Part): string {
  return `questline-${number}${entries.every(({ kind }) => kind === "checkpoint") ? "-checkpoint" : ""}`;
}

export function partIn(name: string): { number: number; isCheckpoint: boolean } | undefined {
  const [, digits, suffix] = /^questline-([1-9]\d{0,3})(-checkpoint)?$/.exec(name) ?? [];
  return digits ? { number: Number(digits), isCheckpoint: suffix !== undefined } : undefined;
}
