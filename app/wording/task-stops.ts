// Why a task stopped, and the causes that a whole quest can share.
import type { QuestLedger } from "../../core/ledger.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Failure } from "../../core/messages.ts";
import { beforeRef, CONFIG_PATH, HELD_DIRECTORY, heldRef, WORKFLOW_PATH } from "../../core/names.ts";
import type { Stop, TaskStop, WorkKind } from "../../core/stop.ts";
import type { Task } from "../../core/task.ts";
import { count } from "../../core/text.ts";
import { codeList, feedbackText, fetchHint } from "./parts.ts";
import type { Explanation } from "./stops.ts";
import { code, fenced, fit, inline, paragraphs, quoted } from "./text.ts";

const COULD_NOT: Record<WorkKind, string> = {
  plan: "The lead could not plan this issue",
  implement: "An agent could not finish its task",
  review: "The reviewer could not review the task",
  security: "Security could not review this commit",
  merge: "A task's work could not be merged",
  verify: "The combined result could not be verified",
  inbox: "An agent could not read its inbox",
  errand: "An agent could not run a command",
};

/** A headline replaces the agent's where the agent never got to run. */
const CAUSES: Record<Failure, [cause: string, headline?: string]> = {
  no_result: ["The agent ended without an accepted result, even after a reminder."],
  crash: ["The agent's program kept failing, so recovery is required. This is how it last ended:"],
  hang: [
    "The agent kept hanging, so recovery is required. If it is only slow and quiet, raise `hang_timeout`. The evidence:",
  ],
  timeout: [`It kept running out of time. Raise \`timeout_minutes\` in \`${CONFIG_PATH}\`, or ask for less.`],
  context: ["The work kept filling the model's context. Ask for less, or choose a model with more."],
  rate_limit: [
    "Every target is at a rate, quota or capacity limit, and `fallback` says not to wait.",
    "No target is free",
  ],
  limited: ["Every target is at a limit."],
  auth: ["No target could log in, so recovery is required:", "The model key was refused"],
  not_installed: ["No agent CLI could be installed, so recovery is required:", "No agent could start"],
  budget: ["The budget ran out."],
  handover: ["The job ran out of time."],
  no_target: [
    `No agent CLI could run. Check \`targets\` in \`${CONFIG_PATH}\` and the repository's secrets.`,
    "No agent could start",
  ],
  no_secret: [
    `An agent's file or \`registries\` names a secret that the job does not have. Add it to the repository, and to \`env\` in \`${WORKFLOW_PATH}\`.`,
    "A secret is missing",
  ],
  setup: [`A \`setup\` command from \`${CONFIG_PATH}\` failed. Fix it on the default branch.`, "Setup failed"],
  sandbox: ["The runner has no working sandbox.", "No agent could start"],
  worker: ["The worker kept failing."],
};

const NOT_A_FINDING = "There is no verdict on the code: this is neither an approval nor a finding.";

export function describeShared(stop: Extract<Stop, TaskStop>, url: string): Explanation {
  if (stop.reason === "failed") {
    const [cause, headline = COULD_NOT[stop.kind]] = CAUSES[stop.failure];
    const isGate = stop.kind === "security";
    return {
      headline: isGate ? COULD_NOT.security : headline,
      details: paragraphs(cause, fenced(stop.detail), isGate && NOT_A_FINDING),
    };
  }
  if (stop.reason === "jobs") {
    const log = `[The last job's log](${url}/actions${stop.run ? `/runs/${stop.run}` : ""})`;
    return {
      headline: stop.lane === "security" ? COULD_NOT.security : "Jobs keep ending early",
      details: paragraphs(
        `${LIMITS.failures} tries in a row ended without a result. ${log} should say why; check \`${WORKFLOW_PATH}\` and that the runner can reach the hub.`,
        stop.lane === "security" && NOT_A_FINDING,
      ),
    };
  }
  const name = code(stop.name);
  const details = {
    unknown: `The team has no agent or role called ${name}. Correct the label, add the agent's file on the default branch, or list an organisation's agent under \`enabled_agents\`.`,
    edits: `The task is to change files, which ${name} does not do. Give it to another agent.`,
    targets: `${name} has nothing to run on. If the issue has a \`questline\` block, its \`targets\` must be among that agent's: correct it and set the label again. Otherwise \`questline validate\` says what is wrong.`,
    reviewer: `Every reviewer has written part of this quest, and nobody approves their own work. Add another agent with the role \`reviewer\`.`,
    approver: `The gate needs the approval of ${name}, but no such agent has \`can_approve\` and stayed out of the work. Change the team or \`gate.require\`.`,
  }[stop.why];
  return { headline: "No agent can take the work", details };
}

export function explainTaskStops(ledger: QuestLedger, url: string): Explanation {
  const stopped = ledger.quest.tasks.flatMap((task) =>
    task.stop ? [{ task, ...explainTaskStop(ledger, task, task.stop, url) }] : [],
  );
  const [only, another] = stopped;
  const parts = stopped
    .slice(0, 10)
    .map(({ task, headline, details }) =>
      paragraphs(`**${inline(task.title)}**${another ? `: ${headline}.` : ""}`, fit(details, another ? 1_500 : 15_000)),
    );
  return {
    headline: only && !another ? only.headline : `${stopped.length} tasks have stopped`,
    details: paragraphs(...parts),
  };
}

export function explainTaskStop(ledger: QuestLedger, task: Task, stop: TaskStop, url: string): Explanation {
  switch (stop.reason) {
    case "rounds":
      return {
        headline: "A task is out of rounds",
        details: paragraphs(
          `It did not pass in ${count(task.round, "round")}.`,
          task.feedback && feedbackText(task.feedback),
        ),
      };
    case "conflict": {
      const { paths = [], before } = task.conflict ?? {};
      const other = task.from?.commit ?? ledger.quest.head.commit;
      return {
        headline: "Two changes conflict, and the agent could not resolve it",
        details: paragraphs(
          `The conflict is in ${codeList(paths)}. Both sides are kept:`,
          `- [This task's work](${url}/commit/${before?.commit}): ${fetchHint(beforeRef(ledger, task))}\n- [The rest of the quest](${url}/compare/${ledger.quest.start.commit}...${other})`,
          task.feedback && task.feedback.from !== "merge" && feedbackText(task.feedback),
          "To merge by hand, `/quest publish` the rest, and cherry-pick this task's work onto its branch.",
        ),
      };
    }
    case "workflows":
      return {
        headline: "The work changes a workflow, which Questline may not do",
        details: paragraphs(
          `GitHub lets only people change ${codeList(task.held)}. The proposed files are kept. This puts them in your work tree, where one that ends in \`.deleted\` stands for a deletion:`,
          `\`\`\`sh\ngit fetch origin ${heldRef(ledger, task)} && git archive FETCH_HEAD:${HELD_DIRECTORY} | tar -x\n\`\`\``,
          "A retry goes on without them.",
        ),
      };
    case "companion":
      return {
        headline: "Another repository's part has stopped",
        details: stop.refusal
          ? paragraphs(`The task could not be handed to ${code(task.repository ?? "")}:`, quoted(stop.refusal))
          : `The quest ${task.repository}#${task.companion?.issue} ended without a pull request, or is out of reach. Take it up again there, or a retry here hands the task over anew.`,
      };
    default:
      return describeShared(stop, url);
  }
}
