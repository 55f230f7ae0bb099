// What each `/quest` command does.
import type { Command, Context, Facts, Reply, Saying } from "./facts.ts";
import { followQuestsPull, isLabelled, wantReview } from "./follow.ts";
import { isExempt } from "./gate.ts";
import { land } from "./integration.ts";
import { isQuest, type Ledger, type QuestLedger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { roleNamed } from "./roles.ts";
import { startAgain } from "./start.ts";
import { isUnfinished, refresh } from "./task.ts";
import { agentName } from "./team.ts";
import { tail } from "./text.ts";
import {
  cancelJobs,
  carryOn,
  end,
  intend,
  intends,
  latestWork,
  lift,
  liveJobs,
  protectedPaths,
} from "./transitions.ts";
import { visibleText } from "./visible-text.ts";

interface Order {
  command: Command;
  facts: Facts;
  context: Context;
}

/** Returns the ledger to go on with, or why the command does not apply. */
type Handler<Subject = Ledger | null> = (ledger: Subject, order: Order) => Ledger | Saying;

/** For the commands that need a quest that has not ended. */
const live =
  (handler: Handler<QuestLedger>): Handler =>
  (ledger, order) => {
    if (!isQuest(ledger)) return "no_quest";
    if (ledger.ended) return ledger.ended === "merged" ? "merged" : "ended";
    return handler(ledger, order);
  };

const HANDLERS = new Map<string, Handler>([
  ["status", (ledger, { facts }) => (isQuest(ledger) || facts.pull?.state === "open" ? "status" : "no_quest")],
  ["cancel", live(cancel)],
  ["pause", live(pause)],
  ["resume", live(resume)],
  ["retry", retry],
  ["publish", live(publish)],
  ["approve", live(approve)],
  ["reject", live(reject)],
  ["revise", live(revise)],
  ["review", review],
]);

export function steer(ledger: Ledger | null, order: Order, replies: Reply[]): Ledger | null {
  const { comment, on, by, name, maySteer } = order.command;
  if (!maySteer) {
    // Once for each person, and only where there is a quest, so that strangers cannot make the hub chatter.
    if (ledger) replies.push({ key: `access-${by}`, on, to: by, comment, accepted: false, say: "needs_write" });
    return ledger;
  }
  const key = `comment-${comment}`;
  if (order.facts.answered.includes(key)) return ledger;
  const answer = (outcome: Omit<Reply, "key" | "on" | "to" | "comment">): Ledger | null => {
    replies.push({ key, on, to: by, comment, ...outcome });
    return ledger;
  };
  if (name === "role") {
    const change = roleChange(order);
    return answer(
      typeof change === "string" ? { accepted: false, say: change } : { accepted: true, say: null, roleChange: change },
    );
  }
  const { subject } = order.facts;
  if (subject.kind === "issue" && subject.taskOf)
    return answer({ accepted: false, say: "is_task", issues: [subject.taskOf] });
  const result = HANDLERS.get(name)?.(ledger, order) ?? "help";
  const say = typeof result === "string" ? result : null;
  answer({ accepted: !say || say === "status" || name === "help", say });
  return typeof result === "string" ? ledger : result;
}

function cancel(ledger: QuestLedger, { context }: Order): Ledger {
  end(ledger, "cancelled", context);
  return ledger;
}

function pause(ledger: QuestLedger, { command, context }: Order): Ledger {
  ledger.quest.pausedBy ??= command.by;
  cancelJobs(ledger, liveJobs(ledger), context);
  return ledger;
}

function resume(ledger: QuestLedger): Ledger | Saying {
  if (!ledger.quest.pausedBy) return "not_paused";
  ledger.quest.pausedBy = null;
  return ledger;
}

function retry(ledger: Ledger | null, { facts, context }: Order): Ledger | Saying {
  if (!ledger) return "no_quest";
  if (ledger.ended === "merged") return "merged";
  if (context.rules.blockers.length > 0) return "no_rules";
  if (ledger.quest?.pausedBy) return "is_paused";
  if (ledger.stop?.reason === "plan") return "plan_waits";
  if (!ledger.ended && !ledger.stop && !ledger.quest?.tasks.some(({ stop }) => stop)) return "not_stopped";
  if (!isQuest(ledger)) return ledger.ended ? "not_reviewable" : refill(ledger);

  const { quest, ended, stop } = ledger;
  const { subject, pull } = facts;
  if (subject.kind !== "issue" || !subject.open) return "needs_reopening";
  // If the label is back after it was removed, that labelling approved nothing.
  if (!isLabelled(quest, subject) || ended === "unlabelled") return "needs_label";
  if (ended === "unchanged" || ended === "reported" || ended === "rejected") return startAgain(ledger, facts, context);

  if (stop?.reason === "findings") quest.securityRound = 0;
  if (stop?.reason === "combined") quest.verifyRound = 0;
  if (stop?.reason === "duplicate") quest.rivals.push(...stop.pulls);
  for (const task of quest.tasks.filter(isUnfinished)) {
    // A companion that has ended will not come back by itself, so the task is handed over anew.
    if (task.stop?.reason === "companion") task.companion = null;
    if (task.stop || stop || ended) refresh(task);
  }
  Object.assign(quest, { lastClose: subject.lastClose, replans: 0 });
  ledger.ended = null;
  if (pull?.state === "open") followQuestsPull(ledger, pull, facts, context);
  else ledger.pull = null;
  return refill(ledger);
}

function refill(ledger: Ledger): Ledger {
  ledger.spent = 0;
  carryOn(ledger);
  return ledger;
}

function publish(ledger: QuestLedger, { command, context }: Order): Ledger | Saying {
  const { quest, stop } = ledger;
  if (!stop && !quest.pausedBy) return "not_stopped";
  const { work, task } = latestWork(ledger) ?? {};
  if (!work || intends(ledger, "deliver") || (ledger.pull?.open && work.commit === quest.delivered)) {
    return "nothing_to_publish";
  }
  const isApproved = stop?.reason === "protected" || quest.allowed === work.commit;
  if (!isApproved && protectedPaths(quest, task).length > 0) return "publish_protected";
  if (stop?.reason === "pull_closed") ledger.pull = null;
  cancelJobs(ledger, liveJobs(ledger), context);
  quest.head = work;
  quest.published = { commit: work.commit, by: command.by };
  // Its work so far is part of the head now, and a retry goes on from there.
  if (task?.state === "merge") land(ledger, task);
  else if (task) Object.assign(task, { state: "todo", from: null, work: null, delivered: true, protected: [] });
  intend(ledger, { kind: "deliver", commit: work.commit }, context);
  // Publishing is all that these waits were about.
  lift(ledger, "protected", "duplicate");
  return ledger;
}

function approve(ledger: QuestLedger, order: Order): Ledger | Saying {
  const { quest, stop } = ledger;
  if (quest.plan === "offered" && stop?.reason === "plan") {
    quest.plan = "accepted";
    carryOn(ledger);
    return ledger;
  }
  // No approval gives the App the permission for workflows that it lacks, so all that can go on is the rest.
  const isWorkflows = quest.tasks.some((task) => task.stop?.reason === "workflows");
  if (stop?.reason === "duplicate" || isWorkflows) return retry(ledger, order);
  const { work, task } = latestWork(ledger) ?? {};
  if (!(stop ?? quest.pausedBy) || !work || protectedPaths(quest, task).length === 0) return "nothing_to_approve";
  quest.allowed = work.commit;
  lift(ledger, "protected");
  return ledger;
}

function reject(ledger: QuestLedger, { context }: Order): Ledger | Saying {
  if (ledger.quest.plan !== "offered") return "no_plan";
  // Work that was done under an earlier plan is not for a retry to throw away.
  end(ledger, ledger.quest.tasks.some(({ from }) => from) ? "cancelled" : "rejected", context);
  return ledger;
}

function revise(ledger: QuestLedger, { command }: Order): Ledger | Saying {
  const { quest } = ledger;
  const said = visibleText(command.text);
  if (!said) return "revise_usage";
  const text = [quest.feedback?.text ?? [], `${command.by}: ${said}`].flat().join("\n\n");
  quest.feedback = { text: tail(text, LIMITS.reportChars), serial: ++ledger.serial };
  if (quest.plan === "offered") quest.plan = "wanted";
  Object.assign(quest, { securityRound: 1, verifyRound: 1, replans: 0 });
  lift(ledger, "plan", "tasks", "combined", "findings", "protected");
  return ledger;
}

/** An agent's name may have spaces in it, so the role is the last word. */
function roleChange({ command, context }: Order): NonNullable<Reply["roleChange"]> | Saying {
  const words = (command.text.split("\n", 1)[0] ?? "").trim().split(/\s+/);
  const role = roleNamed(agentName(words.at(-1) ?? ""));
  if (context.rules.blockers.length > 0) return "no_rules";
  if (!role || words.length < 2) return "role_usage";
  const agent = context.rules.agents.find(({ name }) => name === agentName(words.slice(0, -1).join(" ")));
  if (!agent) return "role_unknown_agent";
  if (agent.origin === "organisation" || agent.source.includes(":")) return "role_elsewhere";
  return agent.role === role ? "role_unchanged" : { agent, role };
}

function review(ledger: Ledger | null, { facts, context }: Order): Ledger | Saying {
  const { pull } = facts;
  if (isQuest(ledger) || pull?.state !== "open" || isExempt(pull, context) || !pull.mergeBase) return "not_reviewable";
  if (context.rules.blockers.length > 0) return "no_rules";
  const wanted = wantReview(ledger, facts, pull);
  return wanted ? refill(wanted) : "not_reviewable";
}
