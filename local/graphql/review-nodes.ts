import { type Json, nodeId, timestamp } from "../json/accounts.ts";
import { issueWebUrl } from "../json/issues.ts";
import type { PullRequest, Review, ReviewComment, ReviewThread } from "../model/records.ts";
import { atHead, reviewsSeenBy, threadsOf } from "../model/review-threads.ts";
import { reviewDecision } from "../model/rulesets.ts";
import type { Act } from "../model/world.ts";
import { connection, type Paging } from "./connection.ts";
import { objectNode } from "./git-nodes.ts";
import { actorNode, postNode } from "./post-nodes.ts";

function placeFields(thread: ReviewThread): Json {
  return {
    path: thread.path,
    subjectType: thread.line === undefined ? "FILE" : "LINE",
    line: atHead(thread, thread.line),
    startLine: atHead(thread, thread.startLine),
    originalLine: thread.line,
    originalStartLine: thread.startLine,
  };
}

export function reviewCommentNode(view: Act, comment: ReviewComment): Json {
  const { id, issue, review, thread, replyTo } = comment;
  return {
    ...postNode(view, comment),
    ...placeFields(thread),
    id: nodeId("PRRC", id),
    url: `${issueWebUrl(view, issue)}#discussion_r${id}`,
    body: comment.body,
    state: review.state === "PENDING" ? "PENDING" : "SUBMITTED",
    diffHunk: thread.hunk,
    outdated: thread.shift === undefined,
    originalCommit: () => objectNode(view, thread.sha),
    replyTo: () => replyTo && reviewCommentNode(view, replyTo),
    pullRequestReview: () => reviewNode(view, issue, review),
  };
}

function commentsField(view: Act, comments: ReviewComment[]): (paging: Paging) => Json {
  return (paging) => connection(comments, paging, (comment) => reviewCommentNode(view, comment));
}

function reviewNode(view: Act, issue: PullRequest, review: Review): Json {
  const { id, at, state } = review;
  return {
    ...postNode(view, review),
    id: nodeId("PRR", id),
    url: `${issueWebUrl(view, issue)}#pullrequestreview-${id}`,
    body: review.body,
    state,
    submittedAt: state === "PENDING" ? null : timestamp(at),
    authorCanPushToRepository: review.isBinding,
    commit: () => objectNode(view, review.sha),
    comments: commentsField(view, review.comments),
  };
}

export function threadNode(view: Act, thread: ReviewThread, comments: ReviewComment[]): Json {
  return {
    ...placeFields(thread),
    id: nodeId("PRRT", thread.id),
    diffSide: thread.side,
    isResolved: thread.resolvedBy !== undefined,
    isOutdated: thread.shift === undefined,
    resolvedBy: thread.resolvedBy,
    comments: commentsField(view, comments),
  };
}

export function reviewFields(view: Act, issue: PullRequest): Json {
  const { account } = view.actor;
  return {
    reviewDecision: () => reviewDecision(issue),
    reviews: (args: Paging & { states?: string[] | null }) => {
      const reviews = reviewsSeenBy(issue, account).filter((review) => args.states?.includes(review.state) ?? true);
      return connection(reviews, args, (review) => reviewNode(view, issue, review));
    },
    reviewThreads: (paging: Paging) =>
      connection([...threadsOf(issue, account)], paging, ([thread, comments]) => threadNode(view, thread, comments)),
    reviewRequests: (paging: Paging) =>
      connection(issue.pull.requestedReviewers, paging, (reviewer) => ({ requestedReviewer: actorNode(reviewer) })),
  };
}
