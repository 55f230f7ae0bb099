// The commands that start, stop and approve a quest's work.
import { rateLimitsOn } from "../target-limits.ts";
import { overdraftOf } from "../budget.ts";
import { askForRevision, asksForNothing } from "../conversation.ts";
import type { Context, Saying } from "../facts.ts";
import { followQuestsPull, isLabelled } from "../follow.ts";
import { land } from "../integration.ts";
import { isQuest, type Ledger, type QuestLedger } from "../ledger.ts";
import { LIMITS } from "../limits.ts";
import { startAgain } from "../start.ts";
import { isPlanned, isUnfinished, refresh } from "../task.ts";
import { tail } from "../text.ts";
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
} from "../transitions.ts";
import { visibleText } from "../visible-text.ts";
import { firstWord, type Order } from "./order.ts";

export function cancel(ledger: QuestLedger, { context }: Order): Ledger {
  end(ledger, "cancelled", context);
  return ledger;
}

export function pause(ledger: QuestLedger, { command, context }: Order): Ledger {
  ledger.quest.pausedBy ??= command.by;
  cancelJobs(ledger, liveJobs(ledger), context);
  return ledger;
}

export function resume(ledger: QuestLedger): Ledger | Saying {
  if (!ledger.quest.pausedBy) return "not_paused";
  ledger.quest.pausedBy = null;
  return ledger;
}

export function retry(ledger: Ledger | null, { facts, context }: Order): Ledger | Saying {
  if (!ledger || (!ledger.quest && !ledger.pull)) return "no_quest";
  if (ledger.ended === "merged") return "merged";
  if (overdraftOf(ledger, context)) return "budget_spent";
  if (context.rules.blockers.length > 0) return "no_rules";
  if (ledger.quest?.pausedBy) return "is_paused";
  if (ledger.stop?.reason === "plan") return "plan_waits";
  const isLimited = ledger.limits.length + rateLimitsOn(ledger, context).length > 0;
  const isHeld = isLimited || ledger.quest?.tasks.some(({ stop }) => stop);
  if (!ledger.ended && !ledger.stop && !isHeld) return "not_stopped";
  if (!isQuest(ledger)) return ledger.ended ? "not_reviewable" : tryAgain(ledger, context);

  const { quest, ended, stop } = ledger;
  const { subject, pull } = facts;
  if (subject.kind === "gone" || (subject.kind === "issue" && !subject.open)) return "needs_reopening";
  // If the label is back after it was removed, that labelling approved nothing.
  if ((subject.kind === "issue" && !isLabelled(quest, subject)) || ended === "unlabelled") return "needs_label";
  if (ended === "unchanged" || ended === "reported" || ended === "rejected") return startAgain(ledger, facts, context);

  if (stop?.reason === "findings") quest.securityRound = 0;
  if (stop?.reason === "combined") quest.verifyRound = 0;
  if (stop?.reason === "duplicate") quest.rivals.push(...stop.pulls);
  for (const task of quest.tasks.filter(isUnfinished)) {
    // A companion that has ended will not come back by itself, so the task is handed over anew.
    if (task.stop?.reason === "companion") task.companion = null;
    if (task.stop || stop || ended) refresh(task);
  }
  Object.assign(quest, { lastClose: subject.kind === "issue" ? subject.lastClose : null, replans: 0 });
  if (stop?.reason === "ci") Object.assign(quest, { ciRounds: 0, ciSeen: null });
  ledger.ended = null;
  if (pull?.state === "open") followQuestsPull(ledger, pull, facts, context);
  else ledger.pull = null;
  return tryAgain(ledger, context);
}

export function tryAgain(ledger: Ledger, { now }: Context): Ledger {
  // A secret may have been added or changed, which only a worker can see.
  Object.assign(ledger, { limits: [], usable: [], retriedAt: now });
  carryOn(ledger);
  return ledger;
}

export function publish(ledger: QuestLedger, { command, context }: Order): Ledger | Saying {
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

/** Names what there is to approve now. A command that carries it counts only for that. */
export function approvalOf(ledger: QuestLedger): string {
  const { quest, stop, attempts } = ledger;
  if (stop?.reason === "duplicate") return `seen:pulls-${stop.pulls.join("-")}`;
  if (quest.plan !== "offered") return `seen:${latestWork(ledger)?.work.commit ?? "nothing"}`;
  return `seen:plan-${quest.run}-${attempts?.findLast(({ kind }) => kind === "plan")?.id ?? 0}`;
}

function isOutdated(ledger: QuestLedger, { command }: Order): boolean {
  const [seen] = firstWord(command);
  return seen.startsWith("seen:") && seen !== approvalOf(ledger);
}

export function approve(ledger: QuestLedger, order: Order): Ledger | Saying {
  const { quest, stop } = ledger;
  if (isOutdated(ledger, order)) return "outdated";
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

export function reject(ledger: QuestLedger, order: Order): Ledger | Saying {
  if (ledger.quest.plan !== "offered") return "no_plan";
  if (isOutdated(ledger, order)) return "outdated";
  // Work that was done under an earlier plan is not for a retry to throw away.
  end(ledger, ledger.quest.tasks.some(({ from }) => from) ? "cancelled" : "rejected", order.context);
  return ledger;
}

export function revise(ledger: QuestLedger, { command }: Order): Ledger | Saying {
  const { quest } = ledger;
  const said = visibleText(command.text);
  if (!said) return "revise_usage";
  // With the plan done, there is nothing for the lead to change.
  if (ledger.pull?.open && !quest.tasks.some((task) => isPlanned(task) && isUnfinished(task))) {
    if (asksForNothing(said)) return "revise_usage";
    askForRevision(ledger, { by: command.by, body: said, threads: [] });
    return ledger;
  }
  const text = [quest.feedback?.text ?? [], `${command.by}: ${said}`].flat().join("\n\n");
  quest.feedback = { text: tail(text, LIMITS.reportChars), serial: ++ledger.serial };
  if (quest.plan === "offered") quest.plan = "wanted";
  Object.assign(quest, { securityRound: 1, verifyRound: 1, replans: 0 });
  lift(ledger, "plan", "tasks", "combined", "findings", "protected");
  return ledger;
}
