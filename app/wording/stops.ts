// Why a quest stopped, and what to do next.
import { limitList } from "./waits.ts";
import { names } from "../../core/companions.ts";
import type { Neighbour } from "../../core/facts.ts";
import { isQuest, type Ledger, type QuestLedger } from "../../core/ledger.ts";
import { CONFIG_PATH, questBranch, WORKFLOW_PATH } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import type { Stop } from "../../core/stop.ts";
import { isUnfinished } from "../../core/task.ts";
import { count } from "../../core/text.ts";
import { latestWork, protectedPaths } from "../../core/transitions.ts";
import { explainOverdraft } from "./budget.ts";
import { codeList, feedbackText, issueList, problemList, workLink } from "./parts.ts";
import { describeShared, explainTaskStops } from "./task-stops.ts";
import { code, fenced, paragraphs, quoted } from "./text.ts";

export interface Explanation {
  /** One line, with no agent text: it is also a check run's title. */
  headline: string;
  details: string;
}

export interface Setting {
  url: string;
  rules: Rules;
  neighbours?: Neighbour[];
}

export function explainStop(ledger: Ledger, stop: Stop, setting: Setting): Explanation {
  const { headline, details } = describe(ledger, stop, setting);
  const work = isQuest(ledger) && stop.reason !== "ci" && workLink(ledger, setting.url);
  const isLimited = stop.reason === "failed" && stop.failure === "rate_limit";
  const limits = isLimited && limitList(ledger.limits.filter(({ failure }) => failure === "rate_limit"));
  return { headline, details: paragraphs(details, limits, work, nextStep(ledger, stop)) };
}

export function explainRules({ blockers }: Rules): Explanation {
  const resumes = "The quest goes on by itself once that is fixed on the default branch.";
  return blockers.length > 0
    ? { headline: "The config needs a fix", details: paragraphs(problemList(blockers), resumes) }
    : { headline: "The workflow is missing", details: `There is no \`${WORKFLOW_PATH}\` to run agents in. ${resumes}` };
}

export function whyClosed(neighbour: Neighbour | undefined): string {
  if (!neighbour || !("closed" in neighbour)) return `it is not under \`repositories\` in \`${CONFIG_PATH}\`.`;
  // A public comment must not tell a private repository from one that does not exist.
  return neighbour.closed === "no_consent"
    ? "its own config does not list this repository under `repositories`."
    : "it does not exist, the App is not installed on it, or fewer people can see it than can see this one.";
}

function describe(ledger: Ledger, stop: Stop, { url, rules, neighbours = [] }: Setting): Explanation {
  const { quest } = ledger;
  switch (stop.reason) {
    case "tasks":
      return isQuest(ledger) ? explainTaskStops(ledger, url) : { headline: "Stopped", details: "" };
    case "plan":
      return {
        headline: "The plan waits for your approval",
        details: `It has ${count(quest?.tasks.filter(isUnfinished).length ?? 0, "task")} to do. No runner waits meanwhile.`,
      };
    case "versions":
      return { headline: "The hub and the Action cannot work together", details: quoted(stop.detail) };
    case "combined":
      return {
        headline: "The tasks pass alone, and fail together",
        details: paragraphs(
          "Repairs are out of rounds, and verification of the combined result still fails:",
          fenced(stop.output),
        ),
      };
    case "ci":
      return {
        headline: "CI still fails",
        details: `Repairs are out of rounds, and these fail: ${codeList(stop.checks)}.`,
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
    case "budget":
      return explainOverdraft(stop, ledger.spent);
    case "protected":
      return {
        headline: "The work changes protected files",
        details: `Security approved it, but these need a maintainer's approval before they reach a branch: ${codeList(quest ? protectedPaths(quest) : [])}.`,
      };
    case "config":
      return explainRules(rules);
    case "duplicate":
      return {
        headline: "Someone may be working on this already",
        details: `${issueList(stop.pulls)} would close this issue too. The quest goes on by itself if that is closed.`,
      };
    case "base":
      return { headline: "The base branch is unclear", details: baseAdvice(stop) };
    case "repository":
      return {
        headline: "The quest cannot reach a repository that the issue names",
        details: `${code(stop.repository)}: ${whyClosed(neighbours.find(({ repository }) => names(stop.repository, repository)))}`,
      };
    case "refused":
      return refusal(ledger, stop);
    case "pull_closed":
      return { headline: "The pull request was closed without merging", details: "Reopen it to carry on with it." };
    default:
      return describeShared(stop, url);
  }
}

function baseAdvice({ why, branch }: Extract<Stop, { reason: "base" }>): string {
  return {
    missing: `There is no branch ${code(branch)} to start from. Correct the \`base:\` label or the config's \`base\` (letter case counts), or create the branch.`,
    several: "The issue has more than one `base:` label. Keep one.",
    unapproved: `The label for ${code(branch)} was set by someone without write access. Remove it, and add it again if it is right.`,
  }[why];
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
      `The work is on ${branch}. Check the base branch, and the App's \`pull_requests\` permission. Without an App, turn on "Allow GitHub Actions to create and approve pull requests" under Settings, Actions, General.`,
    ],
  }[act] as [string, string];
  return { headline, details: paragraphs(quoted(detail), advice) };
}

function nextStep(ledger: Ledger, stop: Stop): string {
  if (stop.reason === "config" || stop.reason === "budget") return "";
  const special: Partial<Record<Stop["reason"], string>> = {
    protected: `read the change, then \`/quest approve\` to ${ledger.pull ? "update" : "open"} the pull request, or \`/quest cancel\`.`,
    plan: "comment `/quest approve` to start, `/quest revise <what to change>` for another plan, or `/quest reject`.",
    duplicate: "comment `/quest approve` to go on all the same, or `/quest cancel`.",
  };
  if (special[stop.reason]) return `**Next:** ${special[stop.reason]}`;
  const options = [`\`/quest retry\` to ${stop.reason === "pull_closed" ? "open a new one" : "try again"}`];
  if (isQuest(ledger)) {
    if (["tasks", "combined", "findings", "ci"].includes(stop.reason))
      options.push("`/quest revise <advice>` to say what to do");
    if (stop.reason !== "refused" && isPublishable(ledger)) {
      options.push("`/quest publish` to open the pull request as it is, with a red gate");
    }
    options.push("`/quest cancel` to give up");
  }
  return `**Next:** comment ${options.join(", or ")}.`;
}

function isPublishable(ledger: QuestLedger): boolean {
  const latest = latestWork(ledger);
  return latest !== null && latest.work.commit !== ledger.quest.delivered;
}
