// What `questline/gate` says. Never `neutral` or `skipped`: GitHub lets both merge.
import { SECURITY, type Standing } from "../../core/gate.ts";
import type { Ledger } from "../../core/ledger.ts";
import { WORKFLOW_PATH } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import { type Face, reviewFace } from "./checks.ts";
import { problemList } from "./parts.ts";
import { judgeOf } from "./pull.ts";
import { explainStop } from "./stops.ts";
import { paragraphs } from "./text.ts";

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

export function gateFace(standing: Standing, ledger: Ledger | null, rules: Rules, url: string): Face {
  const pull = `#${standing.pull}`;
  switch (standing.state) {
    case "approved": {
      const faces = standing.reviews.map(reviewFace);
      const judges = standing.reviews.map(({ required }) => judgeOf(required)).join(" and ");
      const summary = paragraphs(...faces.map((face) => face.summary));
      return { conclusion: "success", title: `${judges} approved this commit`, summary };
    }
    case "rejected": {
      const face = reviewFace(standing.review);
      const next = ledger?.quest
        ? "The quest's status comment says who is fixing it."
        : "Push a fix, and it is reviewed again.";
      return {
        ...face,
        summary: paragraphs(
          face.summary,
          `**Next:** ${ledger?.stop ? "push a fix, or comment `/quest retry`." : next}`,
        ),
      };
    }
    case "exempt":
      return {
        conclusion: "success",
        title: "Not a quest's work, so not reviewed",
        summary: `The config has \`gate.scope: quests\`, and ${pull} holds no commit from a quest.`,
      };
    case "pending":
      return {
        conclusion: null,
        title: `Waiting for the ${standing.required === SECURITY ? SECURITY : judgeOf(standing.required)} review`,
        summary: `${judgeOf(standing.required)} has not yet reviewed this commit against the merge base of ${pull}.`,
      };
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
          "No pull request can pass the gate until then, so an admin has to merge the fix past it.",
        ),
      );
    case "on_request":
      return waiting(
        "Not reviewed until a maintainer asks",
        `${pull} ${ON_REQUEST[standing.why]}. Someone with write access can comment \`/quest review\` there.`,
      );
  }
}
