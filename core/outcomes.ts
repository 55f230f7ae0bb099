// What the result of each kind of work means for the quest.
import { charge, costOf } from "./budget.ts";
import { type Kept, takeCheckpoint } from "./checkpoints.ts";
import { endErrand } from "./errands.ts";
import type { Context } from "./facts.ts";
import { noteAttempt, resultOf } from "./history.ts";
import { combined, land, noteInherited, takeConflict } from "./integration.ts";
import {
  type Act,
  type Assigned,
  isQuest,
  type Job,
  type Ledger,
  type QuestLedger,
  taskOf,
  type Work,
} from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { letterOf, replyTo } from "./mail.ts";
import type { Failure, Feedback, Finish, Verification } from "./messages.ts";
import { hasAsked } from "./questions.ts";
import { recover } from "./recovery.ts";
import { takeVerdict } from "./reviews.ts";
import { answer } from "./talk.ts";
import { isPlanned, type Task } from "./task.ts";
import { cut } from "./text.ts";
import { closingTool, rule } from "./tool-calls.ts";
import { Completion, type Input } from "./tools.ts";
import { halt, intend } from "./transitions.ts";
import { Verdict } from "./verdict.ts";

const AFTER_CONFLICT = "\n\nAfter a conflict with other work: ";
const NEVER_RAN: Failure[] = ["limited", "not_installed", "no_target", "no_secret", "setup", "sandbox"];

/** `kept` is a merge's tree, which the hub has committed. */
export function conclude(
  ledger: Ledger,
  job: Job,
  work: Assigned,
  finish: Finish & { kept?: Kept },
  context: Context,
): void {
  const { outcome, model, kept, chosen, usage } = finish;
  const { kind } = work;
  const task = taskOf(ledger, work.task);
  const hasRun = work.agent && !("failure" in outcome && NEVER_RAN.includes(outcome.failure));
  const used = hasRun ? { ...costOf(usage ?? context.usage.get(work.id)), agent_runs: finish.runs ?? 1 } : {};
  // The first run was charged when it was assigned.
  if (hasRun) charge(ledger, { ...used, agent_runs: (finish.runs ?? 1) - 1 }, context);
  const ran = { result: hasAsked(ledger, work) ? "asked" : resultOf(finish), model: model ?? finish.cli ?? null, used };
  const attempt = noteAttempt(ledger, job, work, ran, context);
  const failWith = (failure: Failure, detail: string): void => {
    attempt.result = failure;
    recover(ledger, work, { failure, detail }, context);
  };
  if (finish.unfetched && ledger.quest?.discussion) ledger.quest.discussion.unfetched = finish.unfetched;
  const vendors = kind === "implement" && task?.work ? ledger.quest?.vendors : undefined;
  if (chosen?.vendor && vendors && !vendors.includes(chosen.vendor)) vendors.push(chosen.vendor);

  // A question ends the run, however the agent then stopped.
  if (hasAsked(ledger, work)) {
    (task ?? ledger).setback = null;
    return;
  }
  if ("asked" in outcome) return failWith("no_result", "No question was accepted.");
  if ("failure" in outcome) return recover(ledger, work, { ...outcome, chosen }, context);
  if (kind === "merge" || "merge" in outcome) {
    if (!isQuest(ledger) || !task || !kept || !("merge" in outcome)) return failWith("worker", "There was no merge.");
    return merged(ledger, task, work, { kept, conflicts: outcome.merge.conflicts }, context);
  }
  const { result, verification } = outcome;
  if (kind === "verify") {
    if (!isQuest(ledger) || !verification) return failWith("worker", "There was no verification.");
    const isOnHead = work.commit === ledger.quest.head.commit;
    if (isOnHead && verification.tree !== ledger.quest.head.tree)
      return failWith("worker", "Another tree was verified.");
    ledger.setback = null;
    return combined(ledger, verification, context);
  }

  const isAsGiven = (["kind", "agent", "commit", "parent"] as const).every((key) => finish.about?.[key] === work[key]);
  if (kind === "security" && !isAsGiven)
    return failWith("worker", "The verdict is for another commit or judge than the ledger names.");
  const ruling = rule(ledger, work, closingTool(work) ?? "", result, context);
  if ("problems" in ruling) return failWith("no_result", ruling.problems.join("\n"));
  if (task && kind === "implement" && !task.reportOnly && !isAccountedFor(task, verification)) {
    return failWith("worker", "The tree that was verified is not the tree of the last checkpoint.");
  }
  ledger.limits = ledger.limits.filter(({ key, resetAt }) => key !== chosen?.key || (resetAt ?? 0) > context.now);
  if (task) task.setback = null;
  // A job has worked, so the earlier losses were not in a row. A lead's failures are its own.
  if (kind === "plan" || kind === "security" || ledger.setback?.failure === "lost") ledger.setback = null;
  if (kind === "security") return takeVerdict(ledger, work, Verdict.parse(result), model ?? null, context);
  if (kind === "errand") return endErrand(ledger, work.errand, work.agent, Completion.parse(result).summary, context);
  if (!isQuest(ledger)) return;
  if (kind === "inbox") answerTheRest(ledger, work, Completion.parse(result).summary, context);
  else if (!task) ruling.apply();
  else if (kind === "review") reviewed(ledger, task, Verdict.parse(result), context);
  else if (task.reportOnly) reported(ledger, task, Completion.parse(result).summary, context);
  else implemented(ledger, task, Completion.parse(result), verification, context);
}

/** A woken agent's report goes to whoever still waits for its reply. */
function answerTheRest(ledger: QuestLedger, work: Assigned, summary: string, context: Context): void {
  const owed = ledger.quest.messages.filter(
    (message) => message.readBy === work.id && letterOf(message).wantsReply && !replyTo(ledger, message.id),
  );
  for (const message of owed) answer(ledger, message, work, summary, context);
}

/** Either the committed tree is the verified one, or the hub itself held something back and will say so. */
function isAccountedFor(task: Task, verification: Verification | undefined): boolean {
  return task.refused.length + task.held.length > 0 || verification?.tree === (task.work ?? task.from)?.tree;
}

function reported(ledger: QuestLedger, task: Task, summary: string, context: Context): void {
  task.summary = summary;
  land(ledger, task);
  intend(ledger, { kind: "report", task: task.id }, context);
}

function implemented(
  ledger: QuestLedger,
  task: Task,
  { summary: whole, replies = [] }: Input<"task_complete">,
  verification: Verification | undefined,
  context: Context,
): void {
  const summary = cut(whole, LIMITS.textChars);
  for (const asked of task.asked) asked.reply = replies.find(({ thread }) => thread === asked.key)?.text ?? asked.reply;
  // What the task did matters more than how its conflict was resolved.
  const [did] = (task.summary ?? "").split(AFTER_CONFLICT);
  task.summary = task.conflict ? `${did}${AFTER_CONFLICT}${cut(summary, 1_000)}` : summary;
  Object.assign(task, { verified: verification?.passed ?? [], weakened: verification?.weakened ?? [] });
  if (task.inherited || verification?.inherited)
    task.inherited = verification?.inherited?.map(({ command }) => command) ?? [];
  if (verification) noteInherited(ledger, verification);
  if (wasHeldBack(ledger, task, context)) return;
  if (task.work && verification?.failed) {
    const text = `$ ${verification.failed.command}\n${verification.failed.output}`;
    anotherRound(ledger, task, { from: "verify", text, findings: [] }, context);
  } else if (task.work) {
    task.state = "review";
  } else if (task.conflict) {
    // Dropping one side of a conflict whole is a person's decision.
    task.stop = { reason: "conflict" };
  } else if (task.origin === "security") {
    // Asking security again about the same commit would be shopping for a verdict.
    task.state = "dropped";
    halt(ledger, { reason: "findings", dispute: summary }, context);
  } else {
    task.verified = [];
    land(ledger, task);
    const news = { kind: "ci", news: "unchanged", commit: ledger.quest.delivered, detail: [summary] } satisfies Act;
    if (task.origin === "ci") intend(ledger, news, context);
  }
}

function wasHeldBack(ledger: QuestLedger, task: Task, context: Context): boolean {
  if (task.held.length > 0) {
    const text = `Questline may not change workflows, so these were set aside: ${task.held.join(", ")}. Do without them, and say in your summary what a maintainer should change there.`;
    Object.assign(task, {
      state: "todo",
      stop: { reason: "workflows" },
      feedback: { from: "hub", text, findings: [] },
    });
  } else if (task.refused.length > 0) {
    const files = task.refused.map(({ path, reason }) => `${path}: ${reason}`);
    const text = ["These files were not kept as you left them. The rest of your work is in place.", ...files].join(
      "\n",
    );
    anotherRound(ledger, task, { from: "hub", text, findings: [] }, context);
  }
  return task.held.length + task.refused.length > 0;
}

function merged(
  ledger: QuestLedger,
  task: Task,
  { onto, parent }: Work,
  { kept, conflicts }: { kept: Kept; conflicts: string[] },
  context: Context,
): void {
  const before = task.work;
  // A person has pushed meanwhile, so it is merged again.
  if (!before || !onto || (task.merges?.ours ?? onto.commit) !== ledger.quest.head.commit) return;
  Object.assign(task, { from: onto, isBehind: false, setback: null });
  takeCheckpoint(ledger, task, kept, context);
  if (conflicts.length > 0) takeConflict(ledger, task, { paths: conflicts, before, since: parent }, context);
  else if (wasHeldBack(ledger, task, context)) return;
  else if (task.state === "merge" || task.merges) land(ledger, task);
  else task.state = "todo";
}

function reviewed(ledger: QuestLedger, task: Task, verdict: Verdict, context: Context): void {
  const { summary, findings = [], evidence = [] } = verdict;
  if (verdict.verdict === "approve") Object.assign(task, { state: "merge", approval: { summary, evidence } });
  else anotherRound(ledger, task, { from: "reviewer", text: summary, findings }, context);
}

function anotherRound({ quest }: QuestLedger, task: Task, feedback: Feedback, context: Context): void {
  Object.assign(task, { state: "todo", feedback, approval: null });
  const forLead = isPlanned(task) && !quest.label.agent && quest.replans < LIMITS.replans;
  if (task.round < context.rules.config.max_rounds) task.round++;
  else task.stop = task.conflict ? { reason: "conflict" } : { reason: "rounds", forLead };
}
