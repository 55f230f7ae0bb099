import { answerReviews, awaitsNoEvent, hearReviews, tendPull } from "./conversation.ts";
import type { Context, Facts, Reply } from "./facts.ts";
import { follow, followRivals } from "./follow.ts";
import { isQuest, type Ledger, type QuestLedger } from "./ledger.ts";
import { Refusal } from "./messages.ts";
import { loseJobs } from "./recovery.ts";
import { receive, type Report } from "./reports.ts";
import { schedule, type Scheduled } from "./schedule.ts";
import { hearThreads, steer } from "./steer.ts";
import { halt, lift } from "./transitions.ts";

export interface Decision extends Partial<Scheduled> {
  ledger: Ledger | null;
  replies: Reply[];
  /** The reports that were not taken, and why. The rest of the decision stands. */
  refusals: Map<Report, Refusal>;
  /** `wakeAt`, unless that only checks on CI or an approval, which come as events. */
  dueAt?: number;
}

/** The whole of a quest's logic. People's acts come before the workers' reports, so a cancel always wins. */
export function decide(stored: Ledger | null, facts: Facts, context: Context, reports: Report[] = []): Decision {
  let ledger = structuredClone(stored);
  const replies: Reply[] = [];
  const issue = facts.subject.kind === "issue" ? facts.subject : undefined;

  // A command from before the label is not about the quest that the label starts.
  const labelledAt = issue?.labelling?.label.at ?? 0;
  for (const command of facts.commands.filter(({ at }) => at < labelledAt)) {
    ledger = steer(ledger, { command, facts, context }, replies);
  }
  ledger = follow(ledger, facts, context, replies);
  if (isQuest(ledger)) followRules(ledger, context);
  for (const command of facts.commands.filter(({ at }) => at >= labelledAt)) {
    ledger = steer(ledger, { command, facts, context }, replies);
  }
  // Before the answers are taken, so that an answer is not heard as a review too.
  if (isQuest(ledger) && !ledger.ended && facts.life) hearReviews(ledger, facts.life);
  if (isQuest(ledger)) hearThreads(ledger, facts, context, replies);

  const refusals = new Map<Report, Refusal>();
  for (const report of reports) {
    try {
      receive(ledger, report, facts, context);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusals.set(report, error);
    }
  }
  let scheduled: Scheduled | undefined;
  let dueAt: number | undefined;
  if (ledger) {
    ledger.cursor = Math.max(ledger.cursor, facts.lastComment);
    loseJobs(ledger, facts, context);
    if (isQuest(ledger) && issue) followRivals(ledger, issue, context);
    const { pull, life } = facts;
    const isTended = isQuest(ledger) && !ledger.ended && !ledger.quest.pausedBy && context.rules.blockers.length === 0;
    const lookAt = isQuest(ledger) && isTended && pull && life ? tendPull(ledger, pull, life, context) : undefined;
    scheduled = schedule(ledger, issue?.isUrgent ?? false, context);
    dueAt = scheduled.wakeAt;
    if (lookAt) scheduled.wakeAt = Math.min(lookAt, scheduled.wakeAt ?? lookAt);
    if (isQuest(ledger) && life && awaitsNoEvent(ledger, life, context)) dueAt = scheduled.wakeAt;
    if (isQuest(ledger)) answerReviews(ledger, context);
  }
  const unanswered = new Map(replies.map((reply) => [reply.key, reply]));
  for (const key of facts.answered) unanswered.delete(key);
  return { ledger, replies: [...unanswered.values()], refusals, dueAt, ...scheduled };
}

/** At the start the status comment says it. Later that is only an edit, which would notify nobody. */
function followRules(ledger: QuestLedger, context: Context): void {
  const { blockers, hasWorkflow } = context.rules;
  if (blockers.length === 0 && hasWorkflow) lift(ledger, "config");
  else if (!ledger.ended && !ledger.stop && !ledger.pull && ledger.quest.opened) {
    halt(ledger, { reason: "config" }, context);
  }
}
