// Brings a ledger in line with what people did on GitHub: labels, closing, pushes and merges.
import { readTaskSettings } from "./task-settings.ts";
import type { Context, Facts, IssueFacts, PullFacts, Reply, Text } from "./facts.ts";
import { isExempt } from "./gate.ts";
import { emptyLedger, isQuest, type Ledger, type Quest, type QuestLedger } from "./ledger.ts";
import { fold, oneLine } from "./text.ts";
import { cancelJobs, carryOn, end, halt, intend, intends, isUnfinished, liveJobs, withdraw } from "./transitions.ts";
import { visibleCharacters, visibleText } from "./visible-text.ts";

export function follow(ledger: Ledger | null, facts: Facts, context: Context, replies: Reply[]): Ledger | null {
  const { subject, pull } = facts;
  if (subject.kind === "pull" && pull) return followPersonsPull(ledger, facts, pull, context);
  if (isQuest(ledger)) followQuest(ledger, facts, context);
  if (subject.kind !== "issue" || !subject.open || !subject.labelling || (ledger && !ledger.ended)) return ledger;

  const { label, by, maySteer, text } = subject.labelling;
  const refusal = { key: `label-${label.event}`, on: facts.number, to: by, comment: null, accepted: false };
  if (!maySteer || !text) {
    replies.push({ ...refusal, say: maySteer ? "label_edited" : "label_needs_write" });
    return ledger;
  }
  const { title, body } = approved(text);
  const block = readTaskSettings(body);
  if ("settings" in block)
    return startQuest(ledger, { title, body: block.body, by }, { label, settings: block.settings }, facts, context);
  // The text as it was typed has the line numbers that its author sees.
  const typed = readTaskSettings(text.body);
  replies.push({ ...refusal, say: "label_bad_block", problems: "problems" in typed ? typed.problems : block.problems });
  return ledger;
}

function approved({ title, body }: Text): Text {
  return { title: oneLine(visibleCharacters(title)), body: visibleText(body) };
}

export function isLabelled(quest: Quest, issue: IssueFacts): boolean {
  return issue.labels.some((name) => fold(name) === fold(quest.label.name));
}

export function startQuest(
  previous: Ledger | null,
  request: Ledger["request"],
  { label, settings }: Pick<Quest, "label" | "settings">,
  facts: Facts,
  context: Context,
): QuestLedger {
  // An earlier run's pull request that is still open is built on, never replaced.
  const kept = previous?.pull?.open && facts.pull && facts.branch ? { base: facts.pull.base, ...facts.branch } : null;
  const { commit, tree } = kept ?? facts.trunk;
  const ledger: QuestLedger = {
    ...(previous ?? emptyLedger(facts.number, request)),
    request,
    pull: kept ? (previous?.pull ?? null) : null,
    reviews: kept ? (previous?.reviews ?? []) : [],
    ended: null,
    spent: 0,
    quest: {
      run: (previous?.quest?.run ?? 0) + 1,
      label,
      settings,
      lastClose: facts.subject.kind === "issue" ? facts.subject.lastClose : null,
      base: kept?.base ?? facts.trunk.branch,
      start: { commit, tree },
      head: { commit, tree },
      delivered: commit,
      replaces: previous?.quest?.delivered ?? null,
      opened: false,
      anchor: null,
      statusComment: previous?.quest?.statusComment ?? null,
      planned: false,
      tasks: [],
      spawned: [],
      authors: kept ? (previous?.quest?.authors ?? []) : [],
      securityRound: 1,
      allowed: null,
      published: null,
    },
  };
  carryOn(ledger);
  if (!previous) intend(ledger, { kind: "greet" }, context);
  return ledger;
}

function followQuest(ledger: QuestLedger, facts: Facts, context: Context): void {
  const { quest } = ledger;
  const { subject, pull, trunk } = facts;
  if (ledger.ended === "merged") return;
  if (pull) track(ledger, pull);
  if (pull?.state === "merged") return end(ledger, "merged", context);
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

  if (pull) return followQuestsPull(ledger, pull, facts, context);
  if (!quest.opened && !quest.planned) {
    // A quest that waited for a fix to the config starts from the commit that has the fix.
    quest.start = quest.head = { commit: trunk.commit, tree: trunk.tree };
    quest.delivered = trunk.commit;
    quest.base = trunk.branch;
  }
}

export function followQuestsPull(ledger: QuestLedger, pull: PullFacts, { branch }: Facts, context: Context): void {
  const { quest } = ledger;
  if (pull.state === "closed") {
    if (ledger.stop?.reason === "pull_closed") return;
    cancelJobs(ledger, liveJobs(ledger), context);
    withdraw(ledger, "deliver");
    return halt(ledger, { reason: "pull_closed" }, context);
  }
  if (ledger.stop?.reason === "pull_closed") carryOn(ledger);
  quest.base = pull.base;
  if (!branch || branch.commit === quest.delivered) return;
  if (branch.commit === quest.head.commit && intends(ledger, "deliver")) return;

  // A person pushed. Their commit is the quest's head now; unfinished work was built on the old one and stays on its ref.
  quest.head = branch;
  quest.delivered = branch.commit;
  quest.securityRound = 1;
  for (const task of quest.tasks) {
    task.protected = [];
    if (isUnfinished(task)) task.state = "dropped";
  }
  const working = liveJobs(ledger).filter(({ lane }) => lane === "work");
  cancelJobs(ledger, working, context);
  withdraw(ledger, "deliver", "skill");
  if (ledger.stop?.reason !== "budget") carryOn(ledger);
}

function track(ledger: Ledger, { number, head, mergeBase, state }: PullFacts): void {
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
  if (isExempt(pull, context)) return ledger && Object.assign(ledger, { wanted: null });
  return pull.onRequest || !context.rules.hasWorkflow ? ledger : wantReview(ledger, facts, pull);
}

export function wantReview(existing: Ledger | null, { subject }: Facts, pull: PullFacts): Ledger | null {
  if (subject.kind !== "pull" || existing?.wanted === pull.head) return existing;
  const request = { ...approved(subject), by: subject.author };
  const ledger = Object.assign(existing ?? emptyLedger(pull.number, request), { request, wanted: pull.head });
  track(ledger, pull);
  return ledger;
}
