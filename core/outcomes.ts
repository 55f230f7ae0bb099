// What the result of each kind of assignment means for the quest.
import { SECURITY } from "./gate.ts";
import type { Context } from "./facts.ts";
import { isQuest, type Ledger, type QuestLedger, type Task, type Work } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import type { Failure, Feedback, Finish, Verification } from "./messages.ts";
import { cut } from "./text.ts";
import { rule } from "./tool-calls.ts";
import { CLOSING_TOOL, Completion } from "./tools.ts";
import { clearFailures, halt, intend } from "./transitions.ts";
import { blocking, Verdict } from "./verdict.ts";

const KEPT_REVIEWS = 30;
/** Another run would only fail the same way, so these go straight to a person. */
const LASTING: Failure[] = ["auth", "rate_limit", "no_target", "no_secret", "setup", "sandbox"];

export function conclude(ledger: Ledger, work: Work, { outcome, model }: Finish, context: Context): void {
  if ("failure" in outcome) return fail(ledger, work, outcome.failure, outcome.detail, context);
  const { result, verification } = outcome;
  const ruling = rule(ledger, work, CLOSING_TOOL[work.kind], result, context.rules);
  if ("problems" in ruling) return fail(ledger, work, "no_result", ruling.problems.join("\n"), context);

  const task = ledger.quest?.tasks.find(({ id }) => id === work.task);
  if (task && work.kind === "implement" && !task.reportOnly && !isAccountedFor(task, verification)) {
    return fail(ledger, work, "worker", "The tree that was verified is not the tree of the last checkpoint.", context);
  }
  clearFailures(ledger);
  if (work.kind === "security") return secured(ledger, work, Verdict.parse(result), model ?? null, context);
  if (!isQuest(ledger)) return;
  if (!task) ruling.apply();
  else if (work.kind === "review") reviewed(ledger, task, Verdict.parse(result), context);
  else if (task.reportOnly) reported(ledger, task, Completion.parse(result).summary, context);
  else implemented(ledger, task, cut(Completion.parse(result).summary, LIMITS.textChars), verification, context);
}

function fail(ledger: Ledger, { kind }: Work, failure: Failure, detail: string, context: Context): void {
  ledger.lastFailure = detail;
  if (++ledger.failures >= LIMITS.failures || LASTING.includes(failure)) {
    halt(ledger, { reason: "failed", kind, failure, detail }, context);
  }
}

/** Either the committed tree is the verified one, or the hub itself held something back and will say so. */
function isAccountedFor(task: Task, verification: Verification | undefined): boolean {
  return task.refused.length + task.held.length > 0 || verification?.tree === (task.work ?? task.from)?.tree;
}

function reported(ledger: QuestLedger, task: Task, summary: string, context: Context): void {
  Object.assign(task, { state: "done", summary });
  intend(ledger, { kind: "report", task: task.id }, context);
}

function implemented(
  ledger: QuestLedger,
  task: Task,
  summary: string,
  verification: Verification | undefined,
  context: Context,
): void {
  task.summary = summary;
  task.verified = verification?.passed ?? [];
  const sendBack = (from: Feedback["from"], text: string): void =>
    anotherRound(ledger, task, { from, text, findings: [] }, context);

  if (task.held.length > 0) {
    const text = `Questline may not change workflows, so these were set aside: ${task.held.join(", ")}. Do without them, and say in your summary what a maintainer should change there.`;
    task.feedback = { from: "hub", text, findings: [] };
    halt(ledger, { reason: "workflows", task: task.id }, context);
  } else if (task.refused.length > 0) {
    const files = task.refused.map(({ path, reason }) => `${path}: ${reason}`);
    sendBack(
      "hub",
      ["These files were not kept as you left them. The rest of your work is in place.", ...files].join("\n"),
    );
  } else if (!task.work) {
    // Asking security again about the same commit would be shopping for a verdict.
    if (task.repairs) halt(ledger, { reason: "findings", dispute: summary }, context);
    Object.assign(task, { state: task.repairs ? "dropped" : "done", feedback: null, verified: [] });
  } else if (verification?.failed) {
    sendBack("verify", `$ ${verification.failed.command}\n${verification.failed.output}`);
  } else {
    task.state = "review";
  }
}

function reviewed(ledger: QuestLedger, task: Task, verdict: Verdict, context: Context): void {
  const { summary, findings = [], evidence = [] } = verdict;
  if (verdict.verdict === "request_changes") {
    return anotherRound(ledger, task, { from: "reviewer", text: summary, findings }, context);
  }
  Object.assign(task, { state: "done", approval: { summary, evidence }, feedback: null });
  ledger.quest.head = task.work ?? ledger.quest.head;
}

function anotherRound(ledger: QuestLedger, task: Task, feedback: Feedback, context: Context): void {
  task.state = "todo";
  task.feedback = feedback;
  if (task.round < context.rules.config.max_rounds) task.round++;
  else halt(ledger, { reason: "rounds", task: task.id }, context);
}

function secured(ledger: Ledger, work: Work, verdict: Verdict, model: string | null, context: Context): void {
  const { commit: head, parent: mergeBase, agent } = work;
  const required = work.required ?? SECURITY;
  const { summary, findings = [] } = verdict;
  const { config } = context.rules;
  const approved = verdict.verdict === "approve" && blocking(findings, config.gate.block_on).length === 0;
  const seal = approved ? context.seal(head, mergeBase, required) : null;
  ledger.reviews = [
    ...ledger.reviews.slice(1 - KEPT_REVIEWS),
    { head, mergeBase, required, approved, seal, agent, model, summary, findings, postedOn: null },
  ];
}
