// What it means for the ledger when an intent has been acted on.
import type { Context } from "./facts.ts";
import type { Ledger, Revision, Stop } from "./ledger.ts";
import { endJob, halt } from "./transitions.ts";

export interface Receipt {
  statusComment?: number;
  anchor?: string;
  run?: number;
  /** The commit of a proposed skill. */
  work?: Revision;
  /** The branch has moved, whatever then happened to the pull request. */
  delivered?: boolean;
  pull?: number;
  /** GitHub said no, and would say so again. */
  refused?: Omit<Extract<Stop, { reason: "refused" }>, "reason">;
}

export function settle(stored: Ledger, intent: string, receipt: Receipt, context: Context): Ledger {
  const ledger = structuredClone(stored);
  const act = ledger.intents.find(({ id }) => id === intent)?.act;
  if (!act) return ledger;
  ledger.intents = ledger.intents.filter(({ id }) => id !== intent);
  const { quest } = ledger;

  if (quest) {
    quest.statusComment = receipt.statusComment ?? quest.statusComment;
    quest.anchor = receipt.anchor ?? quest.anchor;
  }
  const job = act.kind === "dispatch" ? ledger.jobs.find(({ attempt }) => attempt === act.attempt) : undefined;
  if (job && receipt.refused) endJob(ledger, job);
  else if (job) job.run ??= receipt.run ?? null;

  if (act.kind === "deliver" && quest && receipt.delivered) {
    quest.delivered = act.commit;
    for (const task of quest.tasks) task.protected = [];
    const mergeBase = ledger.pull?.mergeBase ?? quest.start.commit;
    if (receipt.pull) ledger.pull = { number: receipt.pull, head: act.commit, mergeBase, open: true };
  }
  const task = act.kind === "skill" ? quest?.tasks.find(({ id }) => id === act.task) : undefined;
  if (quest && task?.proposal && receipt.work) {
    Object.assign(task, { state: "done", from: quest.head, work: receipt.work, protected: [task.proposal.path] });
    quest.head = receipt.work;
  }
  if (act.kind === "review") {
    const posted = ledger.reviews.filter(
      ({ head, mergeBase, required }) => head === act.head && mergeBase === act.mergeBase && required === act.required,
    );
    for (const review of posted) review.postedOn = ledger.pull?.number ?? null;
  }
  if (receipt.refused && !ledger.ended) halt(ledger, { reason: "refused", ...receipt.refused }, context);
  return ledger;
}
