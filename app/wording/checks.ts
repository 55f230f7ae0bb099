// What the check runs say: one for the plan, one for each task and security review, and the gate.
import type { Rules } from "../../core/facts.ts";
import type { Standing } from "../../core/gate.ts";
import type { Ledger, QuestLedger, Review, Task, Work } from "../../core/ledger.ts";
import type { Progress } from "../../core/messages.ts";
import { WORKFLOW_PATH } from "../../core/names.ts";
import { candidateOf } from "../../core/schedule.ts";
import { agentFor } from "../../core/team.ts";
import { count, cut } from "../../core/text.ts";
import { liveJobs } from "../../core/transitions.ts";
import { feedbackText, findingList, problemList, short } from "./parts.ts";
import { verdictLine } from "./pull.ts";
import type { Scene } from "./status.ts";
import { explainStop } from "./stops.ts";
import { code, fenced, inline, paragraphs, plain, quoted } from "./text.ts";

export interface Face {
  /** Null while it is in progress. */
  conclusion: "success" | "failure" | "cancelled" | "action_required" | null;
  title: string;
  summary: string;
}

export interface Check extends Face {
  key: string;
  name: string;
  /** The name without agent text, for links. */
  label: string;
}

export function checkKey({ kind, task, commit }: Pick<Work, "kind" | "task" | "commit">): string {
  if (kind === "security") return `security:${commit}`;
  return kind === "plan" ? "plan" : `task:${task}`;
}

/** `progress` holds each check's latest report, by key. */
export function questChecks(scene: Scene, progress: ReadonlyMap<string, Progress>): Check[] {
  const { ledger, rules } = scene;
  const { tasks } = ledger.quest;
  const check = (work: Parameters<typeof checkKey>[0], label: string, result: Face | undefined, task?: Task): Check => {
    const key = checkKey(work);
    const live = liveJobs(ledger).find(({ assignment }) => assignment && checkKey(assignment) === key)?.assignment;
    const report = progress.get(key);
    const agent = agentFor(rules.team, live?.kind ?? work.kind, task?.agent).name;
    const step = live ? (report?.assignment === live.id ? report.step : "starting") : "waiting for a runner";
    const face = result ??
      unfinished(scene) ?? {
        conclusion: null,
        title: cut(plain(`${agent}: ${step}`), 200),
        summary: paragraphs(`**Step:** ${inline(step)}`, task?.feedback && feedbackText(task.feedback)),
      };
    const facts = [
      `**Agent:** ${agent}`,
      `**Model:** ${report?.model ? code(report.model) : "not reported"}${report?.cli ? `, through ${code(report.cli)}` : ""}`,
      task && `**Round:** ${task.round} of ${rules.config.max_rounds}`,
    ];
    const activity = report?.activity.length
      ? paragraphs("**Recent activity**", fenced(report.activity.join("\n")))
      : "";
    const name = cut(plain(`Questline / ${label}${task ? `: ${task.title}` : ""}`), 120);
    return {
      ...face,
      key,
      name,
      label,
      summary: paragraphs(facts.filter(Boolean).join(" · "), face.summary, activity),
    };
  };

  const security = (commit: string, review?: Review): Check =>
    check(
      { kind: "security", task: null, commit },
      `Security review of ${short(commit)}`,
      review && reviewFace(review),
    );
  const reviews = new Map(ledger.reviews.map((review) => [review.head, review]));
  const candidate = candidateOf(ledger);
  const awaited =
    candidate && !reviews.has(candidate.head) && ledger.ended !== "unchanged" ? [security(candidate.head)] : [];
  return [
    check({ kind: "plan", task: null, commit: "" }, "Plan", planFace(ledger)),
    ...tasks.flatMap((task, index) =>
      task.from
        ? [check({ kind: "implement", task: task.id, commit: "" }, `Task ${index + 1}`, taskFace(task), task)]
        : [],
    ),
    ...[...reviews].map(([head, review]) => security(head, review)),
    ...awaited,
  ];
}

function unfinished({ ledger, url }: Scene): Face | undefined {
  if (ledger.ended) return { conclusion: "cancelled", title: "Cancelled", summary: "The quest ended first." };
  if (!ledger.stop) return undefined;
  const { headline, details } = explainStop(ledger, ledger.stop, url);
  return { conclusion: "failure", title: headline, summary: details };
}

function planFace({ quest }: QuestLedger): Face | undefined {
  const planned = quest.tasks.filter(({ repairs }) => !repairs);
  if (planned.length === 0) return undefined;
  const summary = planned.map(({ title }, index) => `${index + 1}. ${inline(title)}`).join("\n");
  return { conclusion: "success", title: `Planned ${count(planned.length, "task")}`, summary };
}

function taskFace({ state, work, summary, approval, verified }: Task): Face | undefined {
  const said = summary ? quoted(summary) : "";
  if (state === "dropped") return { conclusion: "cancelled", title: "Dropped", summary: said };
  if (state !== "done") return undefined;
  return {
    conclusion: "success",
    title: work ? "Done and reviewed" : "Needed no change",
    summary: paragraphs(
      said,
      verified.length > 0 && `Passed: ${verified.map(code).join(", ")}`,
      approval && paragraphs("The reviewer approved:", quoted(approval.summary)),
    ),
  };
}

function reviewFace(review: Review): Face {
  return {
    conclusion: review.approved ? "success" : "failure",
    title: review.approved ? "Security approved this commit" : "Security found a problem",
    summary: paragraphs(verdictLine(review), quoted(review.summary), findingList(review.findings)),
  };
}

const ON_REQUEST = {
  fork: "comes from a fork",
  bot: "was opened by a bot",
  draft: "is a draft",
  outsider: "was opened by someone without write access",
};

/** Never `neutral` or `skipped`: GitHub lets both merge. */
export function gateFace(standing: Standing, ledger: Ledger | null, rules: Rules, url: string): Face {
  const pull = `#${standing.pull}`;
  const waiting = (title: string, summary: string): Face => ({ conclusion: "action_required", title, summary });
  switch (standing.state) {
    case "approved":
    case "rejected":
      return reviewFace(standing.review);
    case "exempt":
      return {
        conclusion: "success",
        title: "Not a quest's work, so not reviewed",
        summary: `The config has \`gate.scope: quests\`, and ${pull} holds no commit from a quest.`,
      };
    case "pending":
      return {
        conclusion: null,
        title: "Waiting for the security review",
        summary: `Security has not yet reviewed this commit against the merge base of ${pull}.`,
      };
    case "published":
      return {
        conclusion: "failure",
        title: "Published without security's approval",
        summary: `${standing.by} published this commit in ${pull}. Push a fix to have it reviewed, or comment \`/quest retry\`.`,
      };
    case "stopped": {
      const { headline, details } = ledger
        ? explainStop(ledger, standing.stop, url)
        : { headline: "Stopped", details: "" };
      return { conclusion: "failure", title: headline, summary: details };
    }
    case "ended":
      return waiting(
        "Not reviewed: the quest was cancelled",
        `Comment \`/quest retry\` on ${pull} to have this commit reviewed.`,
      );
    case "no_rules":
      return waiting(
        "Security could not review this commit",
        paragraphs(
          "Fix this on the default branch, and the review starts by itself:",
          problemList(rules.problems) || `There is no \`${WORKFLOW_PATH}\`.`,
        ),
      );
    case "on_request":
      return waiting(
        "Not reviewed until a maintainer asks",
        `${pull} ${ON_REQUEST[standing.why]}. Someone with write access can comment \`/quest review\` there.`,
      );
  }
}
