// What goes on in a quest's open pull request.
import type { PullFacts, PullLife, Remark } from "../../core/facts.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import type { Rules } from "../../core/rules.ts";
import type { Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import type { MaySteer } from "./access.ts";
import { checksIn, ciOf, readFailures } from "./ci.ts";
import { type CheckNode, type LifeNode, type PullNode, revisionOf } from "./queries.ts";
import { type ReviewThread, speakerOf } from "./threads.ts";

export interface Sources {
  remote: Remote;
  rules: Rules;
  maySteer: MaySteer;
  threads: () => Promise<ReviewThread[]>;
}

export async function readLife(
  sources: Sources,
  { quest }: QuestLedger,
  pull: PullFacts,
  node: PullNode & LifeNode,
): Promise<PullLife> {
  const { remote, rules } = sources;
  const reviews = (node.reviews?.nodes ?? []).filter(speakerOf);
  const fresh = reviews.filter(({ fullDatabaseId }) => !quest.heard.includes(Number(fullDatabaseId)));
  // The branch can be ahead of what the pull request shows.
  const rollup = node.headRef?.target.oid === pull.head ? node.checked?.target : undefined;
  const ci = ciOf(remote, rollup);
  const isNews = ci === "failed" && quest.ciSeen !== pull.head && quest.described === pull.head;
  // A change request stands until the same person approves or it is dismissed, whether or not a rule says so.
  const verdicts = new Map((node.verdicts?.nodes ?? []).map((review) => [review.author?.login, review]));
  const objectors = [...verdicts.values()].filter(({ state }) => state === "CHANGES_REQUESTED");
  const isObjectedTo =
    rules.config.merge === "auto" &&
    (await Promise.all(objectors.map(({ author }) => sources.maySteer(author)))).includes(true);
  return {
    reviews: reviews.map(({ fullDatabaseId }) => Number(fullDatabaseId)),
    remarks: await readRemarks(sources, fresh),
    ci,
    isCiExpected: rules.hasOtherWorkflows || checksIn(remote, node.baseChecked?.target).some(isOutsideActions),
    failures: isNews ? await readFailures(remote, pull, rollup, node.baseChecked?.target) : [],
    conflictsWith: node.mergeable === "CONFLICTING" && node.baseRef ? revisionOf(node.baseRef) : null,
    isUnsettled: node.mergeable === "UNKNOWN",
    isClear:
      ["CLEAN", "HAS_HOOKS"].includes(node.mergeStateStatus) &&
      !node.isDraft &&
      !isObjectedTo &&
      (node.reviewDecision ?? "APPROVED") === "APPROVED",
  };
}

/** With no other workflow, a job on the base's commit is one of Questline's own. */
function isOutsideActions({ checkSuite }: CheckNode): boolean {
  return checkSuite?.app?.slug !== "github-actions";
}

async function readRemarks(
  { maySteer, threads }: Sources,
  fresh: NonNullable<LifeNode["reviews"]>["nodes"],
): Promise<Remark[]> {
  const remarks: Remark[] = [];
  for (const { fullDatabaseId: review, state, body, author } of fresh) {
    if (!author || state === "APPROVED" || !(await maySteer(author))) continue;
    const remark: Remark = { by: author.login, body, threads: [] };
    for (const { id, path, line, startLine, originalLine, comments } of await threads()) {
      if (!comments.some(({ pullRequestReview }) => pullRequestReview?.fullDatabaseId === review)) continue;
      const said = [];
      // Strangers can write in a thread too, and do not get to instruct an agent that way.
      for (const comment of comments) {
        if (!comment.viewerDidAuthor && !(await maySteer(speakerOf(comment)))) continue;
        const by = comment.viewerDidAuthor ? "Questline" : (comment.author?.login ?? "");
        said.push({ by, text: comment.body, isNew: comment.pullRequestReview?.fullDatabaseId === review });
      }
      const lines = [startLine, line ?? originalLine].filter(Boolean).join("-");
      const place = `${path}${lines && `:${lines}`}${line === null && originalLine ? " (of an earlier commit)" : ""}`;
      remark.threads.push({ id, key: comments[0].fullDatabaseId, place, code: comments[0].diffHunk, said });
    }
    remarks.push(await scrubbed(remark));
  }
  return remarks;
}
