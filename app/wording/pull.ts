// A quest's commits, its pull request and the security review on it.
import { isGreen, type Verdict } from "../../core/gate.ts";
import type { Ledger, Override, QuestLedger, Review } from "../../core/ledger.ts";
import type { Weakened } from "../../core/messages.ts";
import { beforeRef, QUEST_TRAILER, taskRef } from "../../core/names.ts";
import { isPlanned, type Task } from "../../core/task.ts";
import { agentName } from "../../core/team.ts";
import { cut, fold } from "../../core/text.ts";
import type { Finding } from "../../core/verdict.ts";
import { feedbackText, fetchHint, findingList, short } from "./parts.ts";
import { BODY_CHARS, code, fenced, fit, inline, paragraphs, plain, quoted } from "./text.ts";

export const TEMPLATE_CHARS = 10_000;

export interface CheckLink {
  name: string;
  url: string;
}

/** `subject` must be safe already. */
export function commitMessage(issue: number, subject: string): string {
  return `${subject}\n\n${QUEST_TRAILER}: ${issue}\n`;
}

/** A configured convention, which is a maintainer's text, around a title that is not. */
export function styled(pattern: string, title: string, issue: number): string {
  const safe = plain(title) || `Quest ${issue}`;
  return cut(
    pattern.replace(/\{(title|issue)}/gi, (_, name: string) => (fold(name) === "title" ? safe : String(issue))),
    250,
  );
}

/** Puts the summary under the template's heading for a description, or else above the template. */
export function inTemplate(summary: string, template: string): string {
  const text = template.replace(/\r\n?/g, "\n").trim();
  const heading = /^#{1,4} .*\b(description|summary|what|changes?|overview)\b.*$/im.exec(text);
  if (!heading) return paragraphs(summary, text);
  const end = heading.index + heading[0].length;
  return paragraphs(text.slice(0, end), summary, text.slice(end).trim());
}

export function pullBody(ledger: QuestLedger, verdict: Verdict, checks: CheckLink[]): string {
  const { quest } = ledger;
  const { included = [], missing = [] } = Object.groupBy(quest.tasks, (task) => {
    if (task.state === "done" || task.delivered) return isPlanned(task) || task.work ? "included" : "other";
    return isPlanned(task) && !task.proposedBy ? "missing" : "other";
  });
  const reviews = "reviews" in verdict ? verdict.reviews : "review" in verdict ? [verdict.review] : [];
  const companions = included.flatMap(({ repository, companion }) =>
    companion?.pull ? [`${repository}#${companion.pull}`] : [],
  );
  const opening = paragraphs(
    `Closes #${ledger.number}`,
    quest.partOf && `Part of ${quest.partOf.repository}#${quest.partOf.issue}.`,
    companions.length > 0 && `Goes with ${companions.join(", ")}. Each has its own gate, and is merged by itself.`,
    verdict.state === "overridden" && `> [!WARNING]\n> ${overrideLine(verdict.override)}`,
    !isGreen(verdict) &&
      `> [!WARNING]\n> ${quest.published?.by} published this work without security's approval, so the gate is red.`,
    fit(weakenedList(included.flatMap(({ weakened }) => weakened)), 5_000),
    fit(inheritedList(quest), 8_000),
    quest.assumptions.length > 0 &&
      fit(`## Assumptions\n\n${quest.assumptions.map((text) => `- ${inline(text)}`).join("\n")}`, 5_000),
    missing.length > 0 &&
      fit(`## Not in this pull request\n\n${missing.map((task) => missingLine(ledger, task)).join("\n")}`, 8_000),
  );
  const closing = paragraphs(
    ...reviews.map((review) =>
      paragraphs(
        `## ${judgeOf(review.required)} review\n\n${verdictLine(review)}`,
        quoted(cut(review.summary, 2_000 / reviews.length)),
        !review.approved && fit(findingList(review.findings), 5_000),
      ),
    ),
    checks.length > 0 &&
      `## Check runs\n\n${fit(checks.map(({ name, url }) => `- [${name}](${url})`).join("\n"), 15_000)}`,
  );
  const room = BODY_CHARS - TEMPLATE_CHARS - opening.length - closing.length - 100;
  const share = Math.floor(room / Math.max(1, included.length)) - 2;
  const sections = included.map((task) => taskSection(task, share));
  return paragraphs(opening, fit(paragraphs("## What changed", ...sections), room + 20), closing);
}

function missingLine(ledger: QuestLedger, task: Task): string {
  const ref = task.conflict ? beforeRef(ledger, task) : task.work && taskRef(ledger, task);
  return `- ${inline(task.title)}: ${task.state === "dropped" ? "dropped" : "not finished"}${ref ? `. To keep its work, ${fetchHint(ref)} before the merge removes that ref.` : ""}`;
}

function inheritedList({ inherited = [], base }: QuestLedger["quest"]): string {
  const failures = inherited.map(({ command, output }) => fenced(`$ ${command}\n${output}`));
  const lead = `## Failing on the base branch too\n\nThese fail here as they do on ${code(base)}, so they were not repaired.`;
  return failures.length > 0 ? paragraphs(lead, ...failures) : "";
}

export function weakenedList(weakened: Weakened[]): string {
  const lines = [...new Set(weakened.map(({ path, how }) => `> - ${code(path)}: ${inline(how)}`))];
  return lines.length > 0 ? `> [!CAUTION]\n> Tests were deleted or weakened:\n${lines.join("\n")}` : "";
}

/** Each task gets an equal share of the room, so that a long one cannot crowd out those after it. */
function taskSection(task: Task, room: number): string {
  const { title, summary, acceptance, approval, state, feedback } = task;
  const criteria = acceptance.map((criterion, index) => {
    const evidence = approval?.evidence[index];
    const box = task.reportOnly || task.repository ? "" : `[${approval ? "x" : " "}] `;
    return `- ${box}${inline(criterion)}${evidence ? `\n  - Evidence: ${inline(evidence)}` : ""}`;
  });
  const section = paragraphs(
    `### ${inline(title)}`,
    summary && quoted(cut(summary, Math.max(100, Math.floor(room / 2)))),
    criteria.join("\n"),
    outcomeOf(task),
    task.origin === "ci" && "Only the pull request's checks show whether CI passes now.",
    state !== "done" && feedback && feedback.from !== "verify" && feedbackText(feedback),
    approval && paragraphs("The reviewer approved:", quoted(approval.summary)),
  );
  return fit(section, room);
}

function outcomeOf({
  state,
  work,
  verified,
  inherited = [],
  skill,
  reportOnly,
  repository,
  companion,
  agent,
  delivered,
}: Task): string {
  if (state === "dropped") return "The agents did not finish this task, and a person took it over. See their commits.";
  if (state !== "done") return "This task did not pass its verification and review.";
  if (repository) return `Done in ${repository}#${companion?.pull ?? companion?.issue}.`;
  if (skill) return `${code(agent ?? "")} proposes this change to its own skills.`;
  if (reportOnly) return "This task's report is on the issue.";
  if (!work)
    return delivered
      ? "This task's work was published before it had a review."
      : "This task changed nothing, so it had no review.";
  const ran = paragraphs(
    verified.length > 0 && `The worker ran ${verified.map(code).join(", ")} on exactly these files: passed.`,
    inheritedLine(inherited),
  );
  return ran || "No `verify` command is configured for these files, so the worker ran no tests.";
}

export function inheritedLine(commands: string[] = []): string {
  return commands.length > 0 ? `Failed as on the base branch: ${commands.map(code).join(", ")}` : "";
}

/** An entry of `gate.require`, to start a sentence with. */
export function judgeOf(required: string): string {
  const name = agentName(required);
  return required === "qa" ? "QA" : name.charAt(0).toUpperCase() + name.slice(1);
}

export function verdictLine({ approved, head, mergeBase, model, required }: Review): string {
  const verdict = `${judgeOf(required)} ${approved ? "approved" : "asked for changes to"}`;
  return `${verdict} ${short(head)}, against the merge base ${short(mergeBase)}${model ? ` (model: ${code(model)})` : ""}.`;
}

export function overrideLine({ by, head, reason }: Override): string {
  return `${by}, an admin, overrode the gate for ${short(head)}: ${inline(reason)}`;
}

/** `unplaced` are the findings that have no new comment on a line of the diff. */
export function reviewBody({ reviews, quest, bypassedBy }: Ledger, review: Review, unplaced: Finding[]): string {
  const earlier = reviews.slice(0, reviews.indexOf(review)).filter(({ required }) => required === review.required);
  const unposted = earlier.slice(
    Math.max(
      0,
      earlier.findLastIndex(({ postedOn }) => postedOn !== null),
    ),
  );
  const gone = new Map(unposted.flatMap(({ findings }) => findings.map((finding) => [finding.id, finding] as const)));
  for (const { id } of review.findings) gone.delete(id);
  const text = paragraphs(
    `**${verdictLine(review)}**`,
    quoted(review.summary),
    findingList(unplaced),
    gone.size > 0 && paragraphs("Found in earlier rounds, and fixed since:", findingList([...gone.values()])),
    !review.approved &&
      !quest &&
      (bypassedBy
        ? `**Next:** @${bypassedBy}, this code is merged already. Fix it in a new pull request, or revert it.`
        : "**Next:** push a fix, or comment `/quest fix` to hand the findings, inline ones too, to dev."),
    "This is an agent's review. It counts through the `questline/gate` check, and never as a person's approval.",
  );
  return fit(text, BODY_CHARS);
}

export function findingComment({ id, severity, message }: Finding): string {
  return paragraphs(`**Finding ${id}: ${severity}**`, quoted(message));
}

export const CI_NEEDS_CLICK = `> [!NOTE]
> CI waits for you. After each of Questline's commits, press **Approve workflows to run** below: GitHub asks for that when a workflow's own token pushes.`;
