// What `questline/gate` says. Never `neutral` or `skipped`: GitHub lets both merge.
import type { Context } from "../../core/facts.ts";
import { rateLimitsOn } from "../../core/target-limits.ts";
import { liveJobs } from "../../core/transitions.ts";
import { explainLimits } from "./waits.ts";
import { isGreen, SECURITY, type Standing } from "../../core/gate.ts";
import type { Ledger } from "../../core/ledger.ts";
import { WORKFLOW_PATH } from "../../core/names.ts";
import type { Annotation, Extras } from "../write/check-run.ts";
import { type Face, reviewFace } from "./checks.ts";
import { problemList } from "./parts.ts";
import { judgeOf, overrideLine } from "./pull.ts";
import { explainStop } from "./stops.ts";
import { paragraphs, plain } from "./text.ts";

const ON_REQUEST = {
  fork: "comes from a fork",
  bot: "was opened by a bot",
  draft: "is a draft",
  outsider: "was opened by someone without write access",
};

const waiting = (title: string, summary: string): Face => ({ conclusion: "action_required", title, summary });

export const DISTRUSTED = waiting(
  "Questline cannot tell whether this commit is approved",
  "It cannot read all that it needs to. It keeps trying, and says more in a comment if that lasts.",
);

export function gateFace(standing: Standing, ledger: Ledger | null, context: Context, url: string): Face {
  const { rules } = context;
  const pull = `#${standing.pull}`;
  switch (standing.state) {
    case "approved": {
      const faces = standing.reviews.map(reviewFace);
      const judges = standing.reviews.map(({ required }) => judgeOf(required)).join(" and ");
      const summary = paragraphs(...faces.map((face) => face.summary));
      return { conclusion: "success", title: `${judges} approved this commit`, summary };
    }
    case "overridden":
      return {
        conclusion: "success",
        title: `Overridden by ${standing.override.by}`,
        summary: overrideLine(standing.override),
      };
    case "rejected": {
      const face = reviewFace(standing.review);
      const next = ledger?.quest
        ? "The quest's status comment says who is fixing it."
        : "Push a fix, or comment `/quest fix` to hand it to dev.";
      return {
        ...face,
        summary: paragraphs(
          face.summary,
          `**Next:** ${ledger?.stop ? "push a fix, or comment `/quest retry`." : next}`,
        ),
      };
    }
    case "drill":
      return {
        conclusion: "failure",
        title: "A scripted quest never passes the gate",
        summary: `${pull} is a test of the installation by \`questline doctor --live\`. No model has read it. Close it.`,
      };
    case "exempt":
      return {
        conclusion: "success",
        title: "Not a quest's work, so not reviewed",
        summary: `The config has \`gate.scope: quests\`, and ${pull} holds no commit from a quest.`,
      };
    case "pending": {
      const limits = ledger && liveJobs(ledger).length === 0 ? rateLimitsOn(ledger, context) : [];
      const wait = limits.length > 0 && explainLimits(limits);
      return {
        conclusion: null,
        title: wait
          ? wait.headline
          : `Waiting for the ${standing.required === SECURITY ? SECURITY : judgeOf(standing.required)} review`,
        summary: paragraphs(
          `${judgeOf(standing.required)} has not yet reviewed this commit against the merge base of ${pull}.`,
          wait && wait.details,
        ),
      };
    }
    case "published":
      return {
        conclusion: "failure",
        title: "Published without security's approval",
        summary: `${standing.by} published this commit in ${pull}. Push a fix to have it reviewed, or comment \`/quest retry\`.`,
      };
    case "stopped": {
      const why = ledger ? explainStop(ledger, standing.stop, { url, rules }) : { headline: "Stopped", details: "" };
      return { conclusion: "failure", title: why.headline, summary: why.details };
    }
    case "paused":
      return waiting(
        "Not reviewed: the quest is paused",
        `Comment \`/quest resume\` on ${pull} to have this commit reviewed.`,
      );
    case "ended":
      return waiting(
        "Not reviewed: the quest was cancelled",
        `To have this commit reviewed, see that #${ledger?.number} is open and has its label, then comment \`/quest retry\` on ${pull}.`,
      );
    case "no_merge_base":
      return waiting(
        "Security could not review this commit",
        `GitHub cannot compare ${pull} with its base branch. Rebase it, or choose another base.`,
      );
    case "no_rules":
      return waiting(
        "Security could not review this commit",
        paragraphs(
          "Fix this on the default branch, and the review starts by itself:",
          problemList(rules.blockers) || `There is no \`${WORKFLOW_PATH}\`.`,
          "No pull request can pass the gate until then, so an admin has to `/quest override` it for the fix.",
        ),
      );
    case "on_request":
      return waiting(
        "Not reviewed until a maintainer asks",
        `${pull} ${ON_REQUEST[standing.why]}. Someone with write access can comment \`/quest review\` there.`,
      );
  }
}

/** A check run's buttons, and its findings on their lines. */
export function gateExtras(standing: Standing, ledger: Ledger | null): Extras {
  const reviews = "reviews" in standing ? standing.reviews : "review" in standing ? [standing.review] : [];
  const annotations = reviews
    .flatMap(({ findings }) => findings)
    .flatMap(({ id, path, line, severity, message }): Annotation[] => {
      const annotation_level = standing.state === "rejected" ? "failure" : "warning";
      const lines = { start_line: line || 1, end_line: line || 1 };
      return path ? [{ path, ...lines, annotation_level, message: plain(`${id} (${severity}): ${message}`) }] : [];
    });
  const fix = { identifier: "fix", label: "Fix", description: "Hand the findings to dev" };
  const retry = { identifier: "retry", label: "Retry", description: "Try again from the kept work" };
  const button = {
    on_request: { identifier: "review", label: "Review", description: "Have security review this commit" },
    rejected: ledger?.quest ? undefined : fix,
    stopped: retry,
    published: retry,
    ended: retry,
  }[standing.state as string];
  return { annotations: annotations.slice(0, 50), actions: button && [button] };
}

export function queueFace(worst: Standing): Face {
  return isGreen(worst)
    ? {
        conclusion: "success",
        title: "Every pull request in this commit has passed the gate",
        summary: "It inherits their approval.",
      }
    : {
        conclusion: "failure",
        title: `#${worst.pull} has not passed the gate`,
        summary: "See the gate on that pull request.",
      };
}
