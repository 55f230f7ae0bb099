// What goes on in a quest's open pull request.
import { parseCommand } from "../../core/commands.ts";
import type { Command, PullFacts, PullLife, Remark } from "../../core/facts.ts";
import type { QuestLedger } from "../../core/ledger.ts";
import type { Rules } from "../../core/rules.ts";
import { isActionsBot, type Remote } from "../github/remote.ts";
import { scrubbed } from "../secrets.ts";
import type { MaySteer } from "./access.ts";
import { checksIn, ciOf, hasFailed, hasPassed, readFailures } from "./ci.ts";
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
): Promise<PullLife & { commands: Command[] }> {
  const { remote, rules } = sources;
  const reviews = (node.reviews?.nodes ?? []).filter(speakerOf);
  const fresh = reviews.filter(({ fullDatabaseId }) => !quest.heard.includes(Number(fullDatabaseId)));
  // The branch can be ahead of what the pull request shows.
  const rollup = node.headRef?.target.oid === pull.head ? node.checked?.target : undefined;
  const checks = checksIn(remote, rollup);
  const shown = ciOf(remote, rollup);
  // After a job token's push, workflows show nothing until a click, and another service's check must not merge for them.
  const awaitsClick =
    rules.config.merge === "auto" && isActionsBot(remote) && rules.hasOtherWorkflows && checks.every(isOutsideActions);
  const ci = shown === "passed" && awaitsClick ? "none" : shown;
  // One check that never ends must not hide another's failure.
  const hasWaited = Date.now() >= quest.movedAt + rules.config.ci_wait_minutes * 60_000;
  const isNews =
    checks.some(hasFailed) &&
    (ci === "failed" || hasWaited) &&
    quest.ciSeen !== pull.head &&
    quest.described === pull.head;
  // A change request stands until the same person approves or it is dismissed, whether or not a rule says so.
  const verdicts = new Map((node.verdicts?.nodes ?? []).map((review) => [review.author?.login, review]));
  const objectors = [...verdicts.values()].filter(({ state }) => state === "CHANGES_REQUESTED");
  const isObjectedTo =
    rules.config.merge === "auto" &&
    (await Promise.all(objectors.map(({ author }) => sources.maySteer(author)))).includes(true);
  return {
    reviews: reviews.map(({ fullDatabaseId }) => Number(fullDatabaseId)),
    ...(await readRemarks(sources, fresh, pull.number)),
    ci,
    undecided: checks.filter((check) => !hasFailed(check) && !hasPassed(check)).map(({ name }) => name),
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
  on: number,
): Promise<{ remarks: Remark[]; commands: Command[] }> {
  const remarks: Remark[] = [];
  const commands: Command[] = [];
  for (const { fullDatabaseId: review, state, body, author } of fresh) {
    if (!author || (state === "APPROVED" && !parseCommand(body)) || !(await maySteer(author))) continue;
    /** A command in a review is obeyed, and is no request for a revision. These two are what a review is anyway. */
    const isCommand = (text: string, id: string): boolean => {
      const command = parseCommand(text);
      if (!command || ["revise", "answer"].includes(command.name)) return false;
      commands.push({
        ...command,
        comment: -Number(id),
        on,
        by: author.login,
        at: Date.now(),
        maySteer: true,
        isAuthors: false,
      });
      return true;
    };
    const remark: Remark = { by: author.login, body: isCommand(body, review) ? "" : body, threads: [] };
    if (state === "APPROVED") continue;
    for (const { id, path, line, startLine, originalLine, comments } of await threads()) {
      if (!comments.some(({ pullRequestReview }) => pullRequestReview?.fullDatabaseId === review)) continue;
      const said = [];
      // Strangers can write in a thread too, and do not get to instruct an agent that way.
      for (const comment of comments) {
        if (!comment.viewerDidAuthor && !(await maySteer(speakerOf(comment)))) continue;
        const by = comment.viewerDidAuthor ? "Questline" : (comment.author?.login ?? "");
        const isNew = comment.pullRequestReview?.fullDatabaseId === review;
        if (!isNew || !isCommand(comment.body, comment.fullDatabaseId)) said.push({ by, text: comment.body, isNew });
      }
      const lines = [startLine, line ?? originalLine].filter(Boolean).join("-");
      const place = `${path}${lines && `:${lines}`}${line === null && originalLine ? " (of an earlier commit)" : ""}`;
      remark.threads.push({ id, key: comments[0].fullDatabaseId, place, code: comments[0].diffHunk, said });
    }
    remarks.push(await scrubbed(remark));
  }
  return { remarks, commands: await scrubbed(commands) };
}
