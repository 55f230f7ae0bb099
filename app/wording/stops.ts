// Why a quest stopped, and what to do next.
import type { Ledger, QuestLedger, Stop } from "../../core/ledger.ts";
import { isQuest } from "../../core/ledger.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Failure } from "../../core/messages.ts";
import { CONFIG_PATH, HELD_DIRECTORY, heldRef, questBranch, WORKFLOW_PATH } from "../../core/names.ts";
import { protectedPaths } from "../../core/schedule.ts";
import type { AssignmentKind } from "../../core/team.ts";
import { count } from "../../core/text.ts";
import { latestWork } from "../../core/transitions.ts";
import { feedbackText, workLink } from "./parts.ts";
import { code, fenced, inline, paragraphs, quoted } from "./text.ts";

export interface Explanation {
  /** One line, with no agent text: it is also a check run's title. */
  headline: string;
  details: string;
}

const COULD_NOT: Record<AssignmentKind, string> = {
  plan: "The lead could not plan this issue",
  implement: "The dev agent could not finish its task",
  review: "The reviewer could not review the task",
  security: "Security could not review this commit",
};

const CAUSES: Record<Failure, string> = {
  no_result: `The agent ended without an accepted result, ${LIMITS.failures} runs in a row.`,
  crash: "The agent's program kept failing.",
  timeout: `The agent kept running out of time. Raise \`timeout_minutes\` in \`${CONFIG_PATH}\`, or ask for less.`,
  context: "The work does not fit the model's context. Ask for less in one issue.",
  rate_limit: "The model provider reported a rate or quota limit. Wait until it resets.",
  auth: "The model provider refused the key. Check the repository secret.",
  no_target: `No agent CLI could run. Check \`targets\` in \`${CONFIG_PATH}\` and the repository's secrets.`,
  setup: `A \`setup\` command from \`${CONFIG_PATH}\` failed. Fix it on the default branch.`,
  sandbox: "The runner has no working sandbox.",
  worker: "The worker kept failing.",
};

const NOT_A_FINDING = "There is no verdict on the code: this is neither an approval nor a finding.";

export function explainStop(ledger: Ledger, stop: Stop, url: string): Explanation {
  const { headline, details } = describe(ledger, stop, url);
  return { headline, details: paragraphs(details, isQuest(ledger) && workLink(ledger, url), nextStep(ledger, stop)) };
}

function describe(ledger: Ledger, stop: Stop, url: string): Explanation {
  const task = "task" in stop ? ledger.quest?.tasks.find(({ id }) => id === stop.task) : undefined;
  switch (stop.reason) {
    case "failed":
      return {
        headline: COULD_NOT[stop.kind],
        details: paragraphs(CAUSES[stop.failure], fenced(stop.detail), stop.kind === "security" && NOT_A_FINDING),
      };
    case "rounds":
      return {
        headline: "A task is out of rounds",
        details: paragraphs(
          `"${inline(task?.title ?? "")}" did not pass in ${count(task?.round ?? 0, "round")}.`,
          task?.feedback && feedbackText(task.feedback),
        ),
      };
    case "findings": {
      const review = ledger.reviews.findLast(({ approved }) => !approved);
      return {
        headline: stop.dispute
          ? "Security asked for changes, and dev made none"
          : "The security review is out of rounds",
        details: paragraphs(
          review && feedbackText({ from: "security", text: review.summary, findings: review.findings }),
          stop.dispute && paragraphs("Dev's answer:", quoted(stop.dispute)),
        ),
      };
    }
    case "jobs":
      return {
        headline: stop.lane === "security" ? COULD_NOT.security : "Jobs keep ending early",
        details: paragraphs(
          `${LIMITS.failures} tries in a row ended without a result. [The last job's log](${url}/actions${stop.run ? `/runs/${stop.run}` : ""}) should say why; check \`${WORKFLOW_PATH}\` and that the runner can reach the hub.`,
          stop.lane === "security" && NOT_A_FINDING,
        ),
      };
    case "budget":
      return {
        headline: "The budget is used up",
        details: `Agents have run ${count(ledger.spent, "time")}, which is \`budget.agent_runs\` in \`${CONFIG_PATH}\`.`,
      };
    case "workflows":
      return {
        headline: "The work changes a workflow, which Questline may not do",
        details: paragraphs(
          `GitHub lets only people change ${task?.held.slice(0, 20).map(code).join(", ")}.`,
          task &&
            isQuest(ledger) &&
            `The proposed files are under \`${HELD_DIRECTORY}/\` in \`git fetch origin ${heldRef(ledger, task)}\`, for you to apply. A retry goes on without them.`,
        ),
      };
    case "protected":
      return {
        headline: "The work changes protected files",
        details: `Security approved it, but it changes what judges later work: ${(isQuest(ledger) ? protectedPaths(ledger) : []).slice(0, 20).map(code).join(", ")}.`,
      };
    case "refused":
      return refusal(ledger, stop);
    case "pull_closed":
      return { headline: "The pull request was closed without merging", details: "Reopen it to carry on with it." };
  }
}

function refusal({ number }: Ledger, { act, detail }: Extract<Stop, { reason: "refused" }>): Explanation {
  const branch = `\`${questBranch(number)}\``;
  const [headline, advice] = {
    dispatch: [
      "GitHub would not start the job",
      `Check that Actions is enabled, and that \`${WORKFLOW_PATH}\` is valid and takes the \`attempt\` input.`,
    ],
    keep: ["GitHub would not store the work", "Check the App's `contents` permission and the repository's push rules."],
    branch: [
      "GitHub would not move the quest's branch",
      `If ${branch} has someone else's commits, rename it. If a rule protects it, let the App update it. If the default branch's workflows are newer, push the work to ${branch} yourself.`,
    ],
    pull: [
      "GitHub would not open the pull request",
      `The work is on ${branch}. Check the App's \`pull_requests\` permission and the base branch.`,
    ],
  }[act] as [string, string];
  return { headline, details: paragraphs(quoted(detail), advice) };
}

function nextStep(ledger: Ledger, stop: Stop): string {
  if (stop.reason === "protected")
    return "**Next:** read the change, then `/quest approve` to open the pull request, or `/quest cancel`.";
  const options = [`\`/quest retry\` to ${stop.reason === "pull_closed" ? "open a new one" : "try again"}`];
  if (isQuest(ledger) && stop.reason !== "refused" && isPublishable(ledger)) {
    options.push("`/quest publish` to open the pull request as it is, with a red gate");
  }
  if (isQuest(ledger)) options.push("`/quest cancel` to give up");
  return `**Next:** comment ${options.join(", or ")}.`;
}

function isPublishable({ quest }: QuestLedger): boolean {
  const work = latestWork(quest);
  return work !== null && work.commit !== quest.delivered;
}
