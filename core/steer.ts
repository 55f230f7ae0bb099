// What each `/quest` command does.
import { roleNamed } from "./roles.ts";
import { agentName } from "./team.ts";
import type { Command, Context, Facts, Reply, Saying } from "./facts.ts";
import { followQuestsPull, isLabelled, startQuest, wantReview } from "./follow.ts";
import { isExempt } from "./gate.ts";
import { isQuest, type Ledger } from "./ledger.ts";
import { carryOn, end, intend, intends, isUnfinished, latestWork, protectedPaths } from "./transitions.ts";

interface Order {
  command: Command;
  facts: Facts;
  context: Context;
}

/** Returns the ledger to go on with, or why the command does not apply. */
type Handler = (ledger: Ledger | null, order: Order) => Ledger | Saying;

const HANDLERS = new Map<string, Handler>([
  ["status", (ledger) => (isQuest(ledger) ? "status" : "no_quest")],
  ["cancel", cancel],
  ["retry", retry],
  ["publish", publish],
  ["approve", approve],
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
  if (name === "role") {
    const change = roleChange(order);
    const outcome =
      typeof change === "string" ? { accepted: false, say: change } : { accepted: true, say: null, roleChange: change };
    replies.push({ key, on, to: by, comment, ...outcome });
    return ledger;
  }
  const result = HANDLERS.get(name)?.(ledger, order) ?? "help";
  const say = typeof result === "string" ? result : null;
  replies.push({ key, on, to: by, comment, accepted: !say || say === "status" || name === "help", say });
  return typeof result === "string" ? ledger : result;
}

function cancel(ledger: Ledger | null, { context }: Order): Ledger | Saying {
  if (!isQuest(ledger)) return "no_quest";
  if (ledger.ended) return ledger.ended === "merged" ? "merged" : "ended";
  end(ledger, "cancelled", context);
  return ledger;
}

function retry(ledger: Ledger | null, { facts, context }: Order): Ledger | Saying {
  if (!ledger) return "no_quest";
  if (ledger.ended === "merged") return "merged";
  if (!ledger.ended && !ledger.stop) return "not_stopped";
  if (!isQuest(ledger)) return ledger.ended ? "not_reviewable" : refill(ledger);

  const { quest } = ledger;
  const { subject, pull } = facts;
  if (subject.kind !== "issue" || !subject.open || !isLabelled(quest, subject)) return "needs_label";
  // The label is back, but that labelling approved nothing.
  if (ledger.ended === "unlabelled") return "needs_label";
  if (ledger.ended === "unchanged" || ledger.ended === "reported")
    return startQuest(ledger, ledger.request, quest, facts, context);

  if (ledger.stop?.reason === "findings") quest.securityRound = 0;
  for (const task of quest.tasks.filter(isUnfinished)) task.round = 1;
  quest.lastClose = subject.lastClose;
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

function publish(ledger: Ledger | null, { command, context }: Order): Ledger | Saying {
  if (!isQuest(ledger)) return "no_quest";
  if (ledger.ended) return ledger.ended === "merged" ? "merged" : "ended";
  if (!ledger.stop) return "not_stopped";
  const { quest } = ledger;
  const work = latestWork(quest);
  if (!work || intends(ledger, "deliver") || (ledger.pull && work.commit === quest.delivered)) {
    return "nothing_to_publish";
  }
  const isApproved = ledger.stop.reason === "protected" || quest.allowed === work.commit;
  if (!isApproved && protectedPaths(quest).length > 0) return "publish_protected";
  if (ledger.stop.reason === "pull_closed") ledger.pull = null;
  quest.head = work;
  quest.published = { commit: work.commit, by: command.by };
  intend(ledger, { kind: "deliver", commit: work.commit }, context);
  // Publishing is all that the wait for approval was about.
  if (ledger.stop.reason === "protected") carryOn(ledger);
  return ledger;
}

function approve(ledger: Ledger | null, order: Order): Ledger | Saying {
  if (!isQuest(ledger)) return "no_quest";
  const { quest, stop } = ledger;
  // No approval gives the App the permission that it lacks, so all that can go on is the rest.
  if (stop?.reason === "workflows") return retry(ledger, order);
  if (!stop || protectedPaths(quest).length === 0) return "nothing_to_approve";
  quest.allowed = (latestWork(quest) ?? quest.head).commit;
  if (stop.reason === "protected") carryOn(ledger);
  return ledger;
}

/** An agent's name may have spaces in it, so the role is the last word. */
function roleChange({ command: { words }, context }: Order): NonNullable<Reply["roleChange"]> | Saying {
  const role = roleNamed(agentName(words.at(-1) ?? ""));
  if (!role || words.length < 2) return "role_usage";
  const agent = context.rules.agents.find(({ name }) => name === agentName(words.slice(0, -1).join(" ")));
  if (!agent) return "role_unknown_agent";
  if (agent.origin === "organisation" || agent.source.includes(":")) return "role_elsewhere";
  return agent.role === role ? "role_unchanged" : { agent, role };
}

function review(ledger: Ledger | null, { facts, context }: Order): Ledger | Saying {
  const { pull } = facts;
  if (isQuest(ledger) || pull?.state !== "open" || isExempt(pull, context)) return "not_reviewable";
  const wanted = wantReview(ledger, facts, pull);
  return wanted ? refill(wanted) : "not_reviewable";
}
