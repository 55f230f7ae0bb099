import type { Context, Facts, Reply } from "./facts.ts";
import { follow } from "./follow.ts";
import type { Ledger } from "./ledger.ts";
import { Refusal } from "./messages.ts";
import { loseJobs, receive, type Report } from "./reports.ts";
import { schedule } from "./schedule.ts";
import { steer } from "./steer.ts";

export interface Decision {
  ledger: Ledger | null;
  replies: Reply[];
  /** Why the worker's report was not taken. The rest of the decision stands. */
  refusal?: Refusal;
}

/** The whole of a quest's logic. People's acts come before the worker's report, so a cancel always wins. */
export function decide(stored: Ledger | null, facts: Facts, context: Context, report?: Report): Decision {
  let ledger = structuredClone(stored);
  const replies: Reply[] = [];

  // A command from before the label is not about the quest that the label starts.
  const labelledAt = facts.subject.kind === "issue" ? (facts.subject.labelling?.label.at ?? 0) : 0;
  for (const command of facts.commands.filter(({ at }) => at < labelledAt)) {
    ledger = steer(ledger, { command, facts, context }, replies);
  }
  ledger = follow(ledger, facts, context, replies);
  for (const command of facts.commands.filter(({ at }) => at >= labelledAt)) {
    ledger = steer(ledger, { command, facts, context }, replies);
  }

  let refusal: Refusal | undefined;
  try {
    if (report) receive(ledger, report, facts, context);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refusal = error;
  }
  if (ledger) {
    ledger.cursor = Math.max(ledger.cursor, facts.lastComment);
    loseJobs(ledger, facts, context);
    schedule(ledger, context);
  }
  const unanswered = new Map(replies.map((reply) => [reply.key, reply]));
  for (const key of facts.answered) unanswered.delete(key);
  return { ledger, replies: [...unanswered.values()], refusal };
}
