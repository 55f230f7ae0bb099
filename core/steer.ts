// Who may give each `/quest` command, and where it goes.
import { addErrand } from "./errands.ts";
import type { Context, Facts, Reply } from "./facts.ts";
import { isQuest, type Ledger, type QuestLedger } from "./ledger.ts";
import type { CommandName } from "./names.ts";
import { budget } from "./orders/budget.ts";
import { fix, override, rerun, review } from "./orders/gate.ts";
import type { Handler, Order, Outcome } from "./orders/order.ts";
import { approve, cancel, pause, publish, reject, resume, retry, revise } from "./orders/quest.ts";
import { answer, decideRequest, role, tell } from "./orders/team.ts";
import { mayAnswer, openQuestions, questionQuoted, takeAnswer } from "./questions.ts";
import { agentName } from "./team.ts";

const noQuest = ({ subject }: Facts): Outcome => (subject.kind === "issue" && subject.taskOf ? "is_task" : "no_quest");

/** For the commands that need a quest that has not ended. */
const live =
  (handler: Handler<QuestLedger>): Handler =>
  (ledger, order) => {
    if (!isQuest(ledger)) return noQuest(order.facts);
    if (ledger.ended) return ledger.ended === "merged" ? "merged" : "ended";
    return handler(ledger, order);
  };

const HANDLERS: Record<CommandName, Handler> = {
  status: (ledger, { facts }) => (isQuest(ledger) || facts.pull?.state === "open" ? { say: "status" } : noQuest(facts)),
  help: () => ({ say: "help" }),
  cancel: live(cancel),
  pause: live(pause),
  resume: live(resume),
  retry,
  publish: live(publish),
  approve: live(approve),
  reject: live(reject),
  revise: live(revise),
  review,
  fix,
  override,
  role,
  answer: live(answer),
  tell: live(tell),
  requests: live(() => ({ say: "requests" })),
  accept: live(decideRequest),
  decline: live(decideRequest),
  budget,
  // With a ledger that cannot be read, no pass gets this far.
  restore: (ledger, { facts }) => (ledger ? "nothing_to_restore" : noQuest(facts)),
};

export function steer(ledger: Ledger | null, order: Order, replies: Reply[]): Ledger | null {
  const { command, facts, context } = order;
  const { comment, on, by, name, quote, maySteer } = command;
  const quoted = ledger && quote ? questionQuoted(ledger, quote) : undefined;
  if (!name && !quoted) return ledger;
  if (!(name === "answer" || !name ? mayAnswer(command, context) : maySteer)) {
    // Once for each person, and only where there is a quest, so that strangers cannot make the hub chatter.
    if (ledger) replies.push({ key: `access-${by}`, on, to: by, comment, accepted: false, say: "needs_write" });
    return ledger;
  }
  const key = `comment-${comment}`;
  // A reply goes out before the save, so one that comes with a change does not prove that the change was kept.
  if (facts.answered.includes(key) && name !== "budget") return ledger;

  let outcome: Outcome = "unknown";
  if (comment < 0 && name === "rerun") outcome = rerun(ledger, order);
  else if (Object.hasOwn(HANDLERS, name)) outcome = HANDLERS[name as CommandName](ledger, order);
  else if (quoted && isQuest(ledger)) outcome = takeAnswer(ledger, quoted, command, context) ? ledger : "answer_usage";
  else if (context.rules.commands.some((each) => each.name === agentName(name))) {
    outcome = addErrand(ledger, { ...command, name: agentName(name) }, facts, context);
  }
  const issues = facts.subject.kind === "issue" && facts.subject.taskOf ? [facts.subject.taskOf] : [];
  const reply = { key, on, to: by, comment, typed: name, issues };
  if (typeof outcome === "string") {
    replies.push({ ...reply, accepted: false, say: outcome });
    return ledger;
  }
  const { ledger: next = ledger, ...said } = "version" in outcome ? { ledger: outcome, say: null } : outcome;
  replies.push({ ...reply, accepted: true, ...said });
  return next;
}

/** The first reply in a question's review thread, from someone who may answer, is the answer. */
export function hearThreads(ledger: QuestLedger, { threadReplies }: Facts, context: Context, replies: Reply[]): void {
  for (const reply of threadReplies) {
    const question = openQuestions(ledger).find(({ id }) => id === reply.name);
    if (!question || !mayAnswer(reply, context) || !takeAnswer(ledger, question, reply, context)) continue;
    const { comment, on, by: to } = reply;
    replies.push({ key: `thread-${comment}`, on, to, comment, isInThread: true, accepted: true, say: null });
  }
}
