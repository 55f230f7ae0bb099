// The status comment, and the comment that calls a person.
import type { Rules } from "../../core/facts.ts";
import type { Ending, QuestLedger, Task } from "../../core/ledger.ts";
import { WORKFLOW_PATH } from "../../core/names.ts";
import { candidateOf } from "../../core/schedule.ts";
import { liveJobs } from "../../core/transitions.ts";
import { problemList, short, workLink } from "./parts.ts";
import { type Explanation, explainStop } from "./stops.ts";
import { BODY_CHARS, code, fit, inline, paragraphs, quoted } from "./text.ts";

export interface Scene {
  ledger: QuestLedger;
  rules: Rules;
  /** The repository's web address. */
  url: string;
  editedSinceLabel: boolean;
}

export function statusText(scene: Scene): string {
  const { ledger, url, editedSinceLabel } = scene;
  const { quest } = ledger;
  const { headline, details } = situation(scene);
  const run = liveJobs(ledger).find((job) => job.run)?.run;
  const links = [
    quest.anchor && ledger.ended !== "merged" && `[Live progress](${url}/commit/${quest.anchor}/checks)`,
    run && `[Job log](${url}/actions/runs/${run})`,
    !ledger.ended && "Stop with `/quest cancel`",
  ];
  const text = paragraphs(
    `### Questline: ${headline}`,
    details,
    editedSinceLabel &&
      !ledger.ended &&
      "The issue was edited after it was labelled. Agents still work from the text that was approved; to start again from the new text, remove the label and add it again.",
    quest.tasks.map((task) => taskLine(task, scene)).join("\n"),
    links.filter(Boolean).join(" · "),
  );
  return fit(text, BODY_CHARS);
}

export function noticeText(scene: Scene): string {
  const { headline, details } = situation(scene);
  return fit(paragraphs(`@${scene.ledger.request.by} **${headline}.**`, details), BODY_CHARS);
}

function situation({ ledger, rules, url }: Scene): Explanation {
  if (ledger.ended) return ending(ledger, ledger.ended, url);
  const pull = ledger.pull?.open ? `The pull request is #${ledger.pull.number}.` : "";
  if (ledger.stop) {
    const { headline, details } = explainStop(ledger, ledger.stop, url);
    return { headline, details: paragraphs(pull, details) };
  }
  const resumes = "The quest goes on by itself once that is fixed on the default branch.";
  if (rules.problems.length > 0) {
    return { headline: "The config needs a fix", details: paragraphs(problemList(rules.problems), resumes) };
  }
  if (!rules.hasWorkflow) {
    return {
      headline: "The workflow is missing",
      details: `There is no \`${WORKFLOW_PATH}\` to run agents in. ${resumes}`,
    };
  }
  if (ledger.quest.tasks.length === 0) return { headline: "Planning", details: "" };
  const candidate = candidateOf(ledger);
  if (!candidate) return { headline: "Working", details: pull };
  if (liveJobs(ledger).some(({ lane }) => lane === "security"))
    return { headline: "In security review", details: pull };
  if (!pull) return { headline: "Opening the pull request", details: "" };
  return { headline: "Ready for your review", details: `${pull} Security approved ${short(candidate.head)}.` };
}

function ending(ledger: QuestLedger, how: Ending, url: string): Explanation {
  const label = code(ledger.quest.label.name);
  const afresh = `remove the ${label} label and add it again`;
  if (how === "merged")
    return { headline: "Merged", details: `#${ledger.pull?.number} is merged, and the quest is over.` };
  if (how === "unchanged") {
    const summaries = ledger.quest.tasks.flatMap(({ summary }) => (summary ? [quoted(summary)] : []));
    const next = `**Next:** if something should change, say more in the issue, then ${afresh}. \`/quest retry\` tries the same text again.`;
    return { headline: "Nothing was changed, so there is no pull request", details: paragraphs(...summaries, next) };
  }
  const [why, next] = {
    cancelled: [
      "A maintainer cancelled the quest.",
      `\`/quest retry\` carries on from here; to start afresh, ${afresh}.`,
    ],
    closed: ["The issue was closed.", "To carry on from here, reopen it and comment `/quest retry`."],
    unlabelled: ["The label was removed.", `To start afresh, add the ${label} label again.`],
  }[how];
  const pull = ledger.pull?.open && `#${ledger.pull.number} is still open, and new commits on it are not reviewed.`;
  return {
    headline: "Cancelled",
    details: paragraphs(`${why} Its jobs are stopped. ${next}`, pull, workLink(ledger, url)),
  };
}

function taskLine(task: Task, { ledger, rules }: Scene): string {
  const title = inline(task.title);
  if (task.state === "done") return `- [x] ${title}${task.work ? "" : " (needed no change)"}`;
  if (task.state === "dropped") return `- [ ] ${title} (dropped)`;
  if (!task.from || ledger.ended || ledger.stop) return `- [ ] ${title}`;
  const step = task.state === "review" ? "in review" : `with ${task.agent}`;
  return `- [ ] ${title} (${step}, round ${task.round} of ${rules.config.max_rounds})`;
}
