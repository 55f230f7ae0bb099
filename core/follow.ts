// Brings a ledger in line with what people did on GitHub: labels, closing, pushes and merges.
import { followCompanions } from "./companions.ts";
import type { Context, Facts, IssueFacts, Labelling, PullFacts, Reply } from "./facts.ts";
import { isExempt } from "./gate.ts";
import { inHindsight } from "./hindsight.ts";
import { emptyLedger, isQuest, type Ledger, type Quest, type QuestLedger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { candidateOf } from "./next-work.ts";
import { approved, startAgain, startQuest, tasksOfParts } from "./start.ts";
import { followTaskIssues } from "./task-issues.ts";
import { readTaskSettings } from "./task-settings.ts";
import { isPlanned, isUnfinished } from "./task.ts";
import { fold } from "./text.ts";
import { cancelJobs, carryOn, drop, end, halt, intend, intends, lift, liveJobs, withdraw } from "./transitions.ts";
import { TOO_DEEP } from "./visible-text.ts";

export function follow(stored: Ledger | null, facts: Facts, context: Context, replies: Reply[]): Ledger | null {
  const { subject, pull } = facts;
  if (subject.kind === "pull" && pull) {
    if (isQuest(stored) && !stored.ended) return followFix(stored, pull, facts, context);
    // A fix that has ended leaves an ordinary pull request, once all that it owes is done.
    if (isQuest(stored) && stored.intents.length > 0) return stored;
    if (stored?.quest) Object.assign(stored, { quest: null, ended: null });
    return inHindsight(stored, facts, pull, context) ?? followPersonsPull(stored, facts, pull, context);
  }
  if (isQuest(stored)) followQuest(stored, facts, context);
  if (subject.kind !== "issue" || !subject.open) return stored;

  const { labelling } = subject;
  const isNew = labelling && (!stored?.quest || stored.ended);
  const current = isNew ? followLabel(stored, labelling, facts, context, replies) : stored;
  if (!isQuest(current) || current.ended) return current;
  const ledger = followBase(current, facts, context);
  followTaskIssues(ledger, facts.taskEvents, context, replies);
  followCompanions(ledger, facts.companions, context);
  return ledger;
}

function followLabel(
  ledger: Ledger | null,
  { label, by, maySteer, text, parts, leftOut, edited, partOf }: Labelling,
  facts: Facts,
  context: Context,
  replies: Reply[],
): Ledger | null {
  const refuse = (why: Pick<Reply, "say" | "problems" | "issues">): Ledger | null => {
    replies.push({ key: `label-${label.event}`, on: facts.number, to: by, comment: null, accepted: false, ...why });
    return ledger;
  };
  if (!maySteer || !text) return refuse({ say: maySteer ? "label_edited" : "label_needs_write" });
  if (edited.length > 0) return refuse({ say: "label_part_edited", issues: edited });
  if ((context.openQuests?.() ?? 0) >= LIMITS.openQuests) return refuse({ say: "label_too_many" });
  const { title, body } = approved(text);
  if (body === TOO_DEEP) return refuse({ say: "label_too_deep" });
  const block = readTaskSettings(body);
  if ("problems" in block) {
    // The text as it was typed has the line numbers that its author sees.
    const typed = readTaskSettings(text.body);
    return refuse({ say: "label_bad_block", problems: "problems" in typed ? typed.problems : block.problems });
  }
  const terms = { label, settings: block.settings, partOf, leftOut, tasks: tasksOfParts(parts) };
  return startQuest(ledger, { title, body: block.body, by }, terms, facts, context);
}

export function isLabelled(quest: Quest, issue: IssueFacts): boolean {
  return issue.labels.some((name) => fold(name) === fold(quest.label.name));
}

function followQuest(ledger: QuestLedger, facts: Facts, context: Context): void {
  const { quest } = ledger;
  const { subject, pull, trunk } = facts;
  if (ledger.ended === "merged") return;
  if (pull) track(ledger, pull);
  if (pull?.state === "merged") {
    // GitHub closes an issue only for a merge into the default branch.
    if (pull.base !== trunk.branch) intend(ledger, { kind: "close" }, context);
    return end(ledger, "merged", context);
  }
  if (ledger.ended) return;

  if (subject.kind !== "issue" || !subject.open || (subject.lastClose && subject.lastClose !== quest.lastClose)) {
    return end(ledger, "closed", context);
  }
  // The same label can only have come back by going first. Another takes over, if a maintainer set it.
  const { labelling } = subject;
  const relabelled =
    labelling &&
    (fold(labelling.label.name) === fold(quest.label.name) ||
      (labelling.maySteer && labelling.text && labelling.label.agent));
  if (relabelled || !isLabelled(quest, subject)) return end(ledger, "unlabelled", context);
  if (pull) followQuestsPull(ledger, pull, facts, context);
}

/** Until there is work to lose, the quest starts wherever the labels and the config say now. */
export function mayChangeBase({ quest, pull, jobs }: QuestLedger): boolean {
  return !pull && !quest.tasks.some(({ from, companion }) => from ?? companion) && !jobs.some(({ parting }) => parting);
}

function followBase(ledger: QuestLedger, facts: Facts, context: Context): QuestLedger {
  const { quest } = ledger;
  const { base } = facts;
  if (!base || !mayChangeBase(ledger)) return ledger;
  if ("reason" in base) {
    cancelJobs(ledger, liveJobs(ledger), context);
    halt(ledger, base, context);
    return ledger;
  }
  lift(ledger, "base");
  const { branch, ...tip } = base;
  if (quest.opened && branch !== quest.base) {
    const { pausedBy } = quest;
    end(ledger, "cancelled", context);
    const restarted = startAgain(ledger, facts, context);
    restarted.quest.pausedBy = pausedBy;
    return restarted;
  }
  // A quest that waited for a fix to the config starts from the commit that has the fix.
  if (!quest.opened)
    Object.assign(quest, { base: branch, start: tip, head: tip, verified: tip.tree, delivered: tip.commit });
  return ledger;
}

/** Asks before the work begins, and again before the pull request opens. */
export function followRivals(ledger: QuestLedger, { rivals }: IssueFacts, context: Context): void {
  const { quest } = ledger;
  // Anyone can open one, so a maintainer who has said to go on is not asked again.
  const pulls = quest.rivals.length > 0 ? [] : rivals;
  if (pulls.length === 0) return lift(ledger, "duplicate");
  const isAtStart = !quest.opened && liveJobs(ledger).length === 0;
  const isAtEnd = candidateOf(ledger) !== null && !intends(ledger, "deliver");
  if (!ledger.ended && !ledger.stop && !ledger.pull && (isAtStart || isAtEnd)) {
    halt(ledger, { reason: "duplicate", pulls }, context);
  }
}

export function followQuestsPull(ledger: QuestLedger, pull: PullFacts, { branch }: Facts, context: Context): void {
  const { quest } = ledger;
  if (pull.state === "closed") {
    cancelJobs(ledger, liveJobs(ledger), context);
    withdraw(ledger, "deliver");
    return halt(ledger, { reason: "pull_closed" }, context);
  }
  lift(ledger, "pull_closed");
  quest.base = pull.base;
  if (!branch || branch.commit === quest.delivered) return;
  if (branch.commit === quest.head.commit && intends(ledger, "deliver")) return;

  // A person pushed. Their commit is the quest's head now, and work that is not on the branch is merged onto it.
  const tookOver = quest.published?.commit === quest.delivered;
  Object.assign(quest, { head: branch, delivered: branch.commit, verified: branch.tree, movedAt: context.now });
  Object.assign(quest, { securityRound: 1, ciRounds: 0, mergedBase: null, hasPushes: true });
  for (const task of quest.tasks) {
    const isOvertaken = isPlanned(task)
      ? tookOver && (task.stop !== null || task.delivered)
      : !task.skill && task.origin !== "revision";
    if (isUnfinished(task) && isOvertaken) {
      drop(ledger, task, context);
      task.delivered ||= isPlanned(task);
    }
    if (task.state === "done" && task.work && !task.delivered) task.state = task.merges ? "dropped" : "merge";
  }
  withdraw(ledger, "deliver", "skill");
  if (ledger.stop?.reason !== "budget") carryOn(ledger);
}

function followFix(ledger: QuestLedger, pull: PullFacts, facts: Facts, context: Context): Ledger {
  track(ledger, pull);
  if (pull.state === "open") followQuestsPull(ledger, pull, facts, context);
  else end(ledger, pull.state, context);
  return ledger;
}

export function track(ledger: Ledger, { number, head, mergeBase, state }: PullFacts): void {
  ledger.pull = { number, head, mergeBase: mergeBase ?? ledger.pull?.mergeBase ?? head, open: state === "open" };
}

function followPersonsPull(ledger: Ledger | null, facts: Facts, pull: PullFacts, context: Context): Ledger | null {
  if (pull.state !== "open") {
    if (ledger && !ledger.ended) {
      track(ledger, pull);
      end(ledger, pull.state, context);
    }
    return ledger;
  }
  if (ledger) {
    if (ledger.pull?.head !== pull.head && ledger.stop?.reason !== "budget") carryOn(ledger);
    ledger.ended = null;
    track(ledger, pull);
  }
  if (isExempt(pull, context) || !pull.mergeBase) return ledger && Object.assign(ledger, { wanted: null });
  return pull.onRequest || !context.rules.hasWorkflow ? ledger : wantReview(ledger, facts, pull);
}

export function wantReview(existing: Ledger | null, { subject }: Facts, pull: PullFacts): Ledger | null {
  if (subject.kind !== "pull" || existing?.wanted === pull.head) return existing;
  const request = { ...approved(subject), by: subject.author };
  const ledger = Object.assign(existing ?? emptyLedger(pull.number, request), { request, wanted: pull.head });
  track(ledger, pull);
  return ledger;
}
