// A quest's commits, its pull request and the security review on it.
import type { Ledger, QuestLedger, Review, Task } from "../../core/ledger.ts";
import { QUEST_TRAILER } from "../../core/names.ts";
import { cut } from "../../core/text.ts";
import type { Finding } from "../../core/verdict.ts";
import { findingList, short } from "./parts.ts";
import { BODY_CHARS, code, fit, inline, paragraphs, plain, quoted } from "./text.ts";

export interface CheckLink {
  name: string;
  url: string;
}

export function commitMessage(issue: number, subject: string): string {
  return `${plain(subject)}\n\n${QUEST_TRAILER}: ${issue}\n`;
}

export function pullTitle({ request, number }: Ledger): string {
  return cut(plain(request.title), 250) || `Quest ${number}`;
}

export function pullBody(ledger: QuestLedger, review: Review | undefined, checks: CheckLink[]): string {
  const { quest } = ledger;
  const tasks = quest.tasks.filter(({ state, from }) => from && state !== "dropped");
  const warning = `> [!WARNING]\n> ${quest.published?.by} published this work without security's approval, so the gate is red.`;
  const closing = paragraphs(
    review && `## Security review\n\n${verdictLine(review)}`,
    review && quoted(cut(review.summary, 2_000)),
    checks.length > 0 &&
      `## Check runs\n\n${fit(checks.map(({ name, url }) => `- [${name}](${url})`).join("\n"), 15_000)}`,
  );
  const changes = paragraphs("## What changed", ...tasks.map(taskSection));
  return paragraphs(
    `Closes #${ledger.number}`,
    !review?.approved && warning,
    fit(changes, BODY_CHARS - closing.length),
    closing,
  );
}

function taskSection(task: Task): string {
  const { title, summary, acceptance, approval, verified, work, state } = task;
  const criteria = acceptance.map((criterion, index) => {
    const evidence = approval?.evidence[index];
    return `- [${approval ? "x" : " "}] ${inline(criterion)}${evidence ? `\n  - Evidence: ${inline(evidence)}` : ""}`;
  });
  const verification =
    verified.length > 0
      ? `The worker ran ${verified.map(code).join(", ")} on exactly these files: passed.`
      : "No `verify` command is configured, so the worker ran no tests.";
  return paragraphs(
    `### ${inline(title)}`,
    summary && quoted(summary),
    criteria.join("\n"),
    state !== "done" && "This task did not pass its verification and review.",
    state === "done" && (work ? verification : "This task changed nothing, so it had no review."),
    approval && paragraphs("The reviewer approved:", quoted(approval.summary)),
  );
}

export function verdictLine({ approved, head, mergeBase, model }: Review): string {
  const verdict = approved ? "Security approved" : "Security asked for changes to";
  return `${verdict} ${short(head)}, against the merge base ${short(mergeBase)}${model ? ` (model: ${code(model)})` : ""}.`;
}

/** `unplaced` are the findings that are not on a line of the diff. */
export function reviewBody({ quest }: Ledger, review: Review, unplaced: Finding[]): string {
  const fixed = quest?.tasks.flatMap(({ state, repairs }) => (state === "done" ? (repairs ?? []) : [])) ?? [];
  const text = paragraphs(
    `**${verdictLine(review)}**`,
    quoted(review.summary),
    findingList(unplaced),
    review.approved && fixed.length > 0 && paragraphs("Found in earlier rounds, and fixed since:", findingList(fixed)),
    "This is an agent's review. It counts through the `questline/gate` check, and never as a person's approval.",
  );
  return fit(text, BODY_CHARS);
}

export function findingComment({ severity, message }: Finding): string {
  return paragraphs(`**Security finding: ${severity}**`, quoted(message));
}
