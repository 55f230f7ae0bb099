import { isAncestor } from "../git/history.ts";
import { canWrite, grantedRole } from "./access.ts";
import { announceComment } from "./comments.ts";
import { resolveCommit } from "./commits.ts";
import { announce, MAX_BODY, newPost } from "./issues.ts";
import { diffSinceFork } from "./pulls.ts";
import type { PullRequest, Review, ReviewComment } from "./records.ts";
import { found, isLongerThan, Refusal, requireText } from "./refusal.ts";
import { followThreads, type Placement, startThread, unprocessable } from "./review-threads.ts";
import { announceReview } from "./verdicts.ts";
import type { Act } from "./world.ts";

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

export interface Verdict {
  event: keyof typeof STATES;
  body?: string;
}

export type CommentInput = { body: string } & (Placement | { replyTo: ReviewComment });

function checkLength(body: string): void {
  if (isLongerThan(body, MAX_BODY)) throw unprocessable(`Body is too long (maximum is ${MAX_BODY} characters)`);
}

export function submitReview(act: Act, issue: PullRequest, review: Review, verdict: Verdict): void {
  const { world, actor } = act;
  const { event, body = review.body } = verdict;
  if (review.state !== "PENDING") throw unprocessable("Can not submit a review that is not pending");
  if (event !== "COMMENT" && actor.account === issue.author) {
    throw unprocessable(`Can not ${event === "APPROVE" ? "approve" : "request changes on"} your own pull request`);
  }
  if (event !== "APPROVE" && body.trim() === "" && review.comments.length === 0) {
    throw unprocessable("Review needs a body or a comment");
  }
  checkLength(body);
  Object.assign(review, { state: STATES[event], body, at: world.now() });
  issue.pull.requestedReviewers = issue.pull.requestedReviewers.filter((it) => it !== actor.account);
  announceReview(act, issue, review, "submitted");
  for (const comment of review.comments) announceComment(act, "created", comment);
}

/** With no `event` the review stays pending, and blocks its author's next one. */
export async function createReview(
  act: Act,
  issue: PullRequest,
  input: Partial<Verdict> & { commit_id?: string; comments?: CommentInput[] },
): Promise<Review> {
  const { world, repo, actor } = act;
  const { pull } = issue;
  const { event, body = "", comments = [] } = input;
  const sha = (await resolveCommit(repo, input.commit_id ?? pull.headSha))?.sha;
  if (!sha || !(await isAncestor(repo.git, sha, pull.headSha))) {
    throw unprocessable("The commitOID is not part of the pull request");
  }
  const files = comments.some((it) => "path" in it) ? (await diffSinceFork(repo, pull.baseSha, sha)).files : [];
  if (pull.reviews.some((other) => other.state === "PENDING" && other.author === actor.account)) {
    throw unprocessable("User can only have one pending review per pull request");
  }
  checkLength(body);
  const review: Review = {
    ...newPost(act),
    isBinding: canWrite(actor, repo, "contents"),
    body,
    state: "PENDING",
    sha,
    at: world.now(),
    comments: [],
  };
  review.comments = comments.map((comment) => {
    checkLength(comment.body);
    const common = { ...newPost(act), body: comment.body, issue, review };
    if (!("replyTo" in comment)) return { ...common, thread: startThread(act, sha, files, comment) };
    const { replyTo } = comment;
    return { ...common, thread: replyTo.thread, replyTo: replyTo.replyTo ?? replyTo };
  });
  if (event) submitReview(act, issue, review, { event });
  pull.reviews.push(review);
  await followThreads(issue, [review]);
  return review;
}

export function editReview(act: Act, issue: PullRequest, review: Review, body: string): void {
  checkLength(body);
  const changes = { body: { from: review.body } };
  Object.assign(review, { body, edit: { at: act.world.now(), by: act.actor.account } });
  if (review.state !== "PENDING") announceReview(act, issue, review, "edited", { changes });
}

/** A reply joins its author's pending review, unseen until that is submitted. With none it is posted at once. */
export async function replyInThread(act: Act, replyTo: ReviewComment, body: string): Promise<ReviewComment> {
  const { issue, thread } = replyTo;
  requireText("PullRequestReviewComment", "body", body, MAX_BODY);
  const pending = issue.pull.reviews.find((it) => it.state === "PENDING" && it.author === act.actor.account);
  pending?.comments.push({ ...newPost(act), body, issue, review: pending, thread, replyTo });
  const review = pending ?? (await createReview(act, issue, { event: "COMMENT", comments: [{ body, replyTo }] }));
  return found(review.comments.at(-1));
}

export function requestReviewers(act: Act, issue: PullRequest, logins: string[], isWanted: boolean): void {
  const { pull } = issue;
  const reviewers = logins.map((login) => {
    const account = act.world.accounts.get(login.toLowerCase());
    if (account?.type !== "User" || grantedRole(act.repo, account) === "none") {
      throw new Refusal(422, "Reviews may only be requested from collaborators.");
    }
    if (account === issue.author) throw new Refusal(422, "Review cannot be requested from pull request author.");
    return account;
  });
  for (const reviewer of reviewers) {
    if (pull.requestedReviewers.includes(reviewer) === isWanted) continue;
    const others = pull.requestedReviewers.filter((it) => it !== reviewer);
    pull.requestedReviewers = isWanted ? [...others, reviewer] : others;
    announce(act, issue, isWanted ? "review_requested" : "review_request_removed", { reviewer });
  }
}
