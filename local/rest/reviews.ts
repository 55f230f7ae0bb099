import { z } from "zod";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { type Json, userJson } from "../json/accounts.ts";
import { pullSummaryJson, reviewCommentJson, reviewJson } from "../json/pulls.ts";
import { isActor } from "../model/access.ts";
import { editComment } from "../model/comments.ts";
import { isPullRequest } from "../model/issues.ts";
import type { Review, ReviewComment } from "../model/records.ts";
import { found, Refusal } from "../model/refusal.ts";
import { deleteReviewComment, reviewCommentsOf, reviewsSeenBy } from "../model/review-threads.ts";
import { type CommentInput, createReview, editReview, requestReviewers, submitReview } from "../model/reviews.ts";
import { dismissReview } from "../model/verdicts.ts";
import { addReaction, CommentBody, listReactions } from "./comments.ts";
import { inWantedOrder, writeTo } from "./issues.ts";
import { pullOf } from "./pulls.ts";

const Side = z.enum(["LEFT", "RIGHT"]).optional();
const Verdict = z.object({ event: z.enum(["APPROVE", "REQUEST_CHANGES", "COMMENT"]), body: z.string().optional() });
const LineComment = z.object({
  path: z.string(),
  body: z.string().min(1),
  position: z.int().optional(),
  line: z.int().optional(),
  side: Side,
  start_line: z.int().optional(),
  start_side: Side,
});
const NewReview = Verdict.extend({ commit_id: z.string(), comments: z.array(LineComment) }).partial();
const NewComment = LineComment.extend({ commit_id: z.string(), subject_type: z.enum(["line", "file"]).optional() });
const Reviewers = z.object({
  reviewers: z.array(z.string()).default([]),
  team_reviewers: z.array(z.string()).max(0, "there are no teams").optional(),
});

function reviewsOf(call: Call): Review[] {
  return reviewsSeenBy(pullOf(call), isActor(call.caller) ? call.caller.account : undefined);
}

function reviewOf(call: Call): Review {
  return found(reviewsOf(call).find((review) => review.id === call.number("id")));
}

function allComments(call: Call): ReviewComment[] {
  return call
    .read("pull_requests")
    .repo.issues.filter(isPullRequest)
    .flatMap((issue) => reviewCommentsOf(issue));
}

function commentOf(call: Call, id = call.number("id"), among = allComments(call)): ReviewComment {
  return found(among.find((comment) => comment.id === id));
}

function listComments(call: Call, comments: ReviewComment[]): Promise<Reply> {
  const { since } = call;
  const fresh = comments.filter((comment) => comment.updatedAt >= since);
  return call.page(inWantedOrder(call, fresh, "asc"), (comment) => reviewCommentJson(call, comment));
}

/** As on GitHub, a single comment or reply comes in a review of its own. */
async function addComment(call: Call, parentId: number | undefined): Promise<Reply> {
  const [act, issue] = [call.write("pull_requests", "read"), pullOf(call)];
  const input: CommentInput & { commit_id?: string } =
    parentId === undefined
      ? call.body(NewComment)
      : { ...call.body(LineComment.pick({ body: true })), replyTo: commentOf(call, parentId, reviewCommentsOf(issue)) };
  const review = await createReview(act, issue, { event: "COMMENT", commit_id: input.commit_id, comments: [input] });
  return new Reply(201, reviewCommentJson(call, found(review.comments[0])));
}

function changeReviewers(call: Call, isWanted: boolean): Json {
  requestReviewers(call.write("pull_requests", "triage"), pullOf(call), call.body(Reviewers).reviewers, isWanted);
  return pullSummaryJson(call, pullOf(call));
}

export const reviewRoutes: Routes = {
  "GET REPO/pulls/comments": (call) => listComments(call, allComments(call)),
  "GET REPO/pulls/comments/:id": (call) => reviewCommentJson(call, commentOf(call)),
  "PATCH REPO/pulls/comments/:id": (call) => {
    const comment = commentOf(call);
    editComment(writeTo(call, comment.issue, comment, "write"), comment, call.body(CommentBody).body);
    return reviewCommentJson(call, comment);
  },
  "DELETE REPO/pulls/comments/:id": (call) => {
    const comment = commentOf(call);
    deleteReviewComment(writeTo(call, comment.issue, comment, "write"), comment);
    return new Reply(204);
  },
  "GET REPO/pulls/comments/:id/reactions": (call) => listReactions(call, commentOf(call)),
  "POST REPO/pulls/comments/:id/reactions": (call) => addReaction(call, commentOf(call).issue, commentOf(call)),
  "GET REPO/pulls/:number/comments": (call) => listComments(call, reviewCommentsOf(pullOf(call))),
  "POST REPO/pulls/:number/comments": (call) =>
    addComment(call, call.body(z.object({ in_reply_to: z.int().optional() })).in_reply_to),
  "POST REPO/pulls/:number/comments/:id/replies": (call) => {
    if (commentOf(call).replyTo) throw new Refusal(422, "Replies to replies are not supported.");
    return addComment(call, call.number("id"));
  },
  "GET REPO/pulls/:number/reviews": (call) =>
    call.page(reviewsOf(call), (review) => reviewJson(call, pullOf(call), review)),
  "POST REPO/pulls/:number/reviews": async (call) => {
    const review = await createReview(call.write("pull_requests", "read"), pullOf(call), call.body(NewReview));
    return reviewJson(call, pullOf(call), review);
  },
  "GET REPO/pulls/:number/reviews/:id": (call) => reviewJson(call, pullOf(call), reviewOf(call)),
  "PUT REPO/pulls/:number/reviews/:id": (call) => {
    const [issue, review] = [pullOf(call), reviewOf(call)];
    editReview(writeTo(call, issue, review, "write"), issue, review, call.body(CommentBody).body);
    return reviewJson(call, issue, review);
  },
  "PUT REPO/pulls/:number/reviews/:id/dismissals": (call) => {
    const act = call.write("pull_requests");
    call.body(z.object({ message: z.string().min(1) }));
    dismissReview(act, pullOf(call), reviewOf(call));
    return reviewJson(call, pullOf(call), reviewOf(call));
  },
  "POST REPO/pulls/:number/reviews/:id/events": (call) => {
    submitReview(call.write("pull_requests", "read"), pullOf(call), reviewOf(call), call.body(Verdict));
    return reviewJson(call, pullOf(call), reviewOf(call));
  },
  "DELETE REPO/pulls/:number/reviews/:id": (call) => {
    call.write("pull_requests", "read");
    const [issue, review] = [pullOf(call), reviewOf(call)];
    if (review.state !== "PENDING") throw new Refusal(422, "Can not delete a non-pending pull request review");
    issue.pull.reviews = issue.pull.reviews.filter((other) => other !== review);
    return reviewJson(call, issue, review);
  },
  "GET REPO/pulls/:number/reviews/:id/comments": (call) => listComments(call, reviewOf(call).comments),
  "GET REPO/pulls/:number/requested_reviewers": (call) => ({
    users: pullOf(call).pull.requestedReviewers.map((account) => userJson(call.world, account)),
    teams: [],
  }),
  "POST REPO/pulls/:number/requested_reviewers": (call) => new Reply(201, changeReviewers(call, true)),
  "DELETE REPO/pulls/:number/requested_reviewers": (call) => changeReviewers(call, false),
};
