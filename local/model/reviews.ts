import { type FileDiff, patchLines } from "../git/diff.ts";
import { isAncestor } from "../git/history.ts";
import { canWrite } from "./access.ts";
import { resolveCommit } from "./commits.ts";
import { MAX_BODY } from "./issues.ts";
import { diffSinceFork } from "./pulls.ts";
import type { PullRequest, Review, ReviewComment } from "./records.ts";
import { isLongerThan, Refusal } from "./refusal.ts";
import type { Act } from "./world.ts";

const STATES = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

export interface Verdict {
  event: keyof typeof STATES;
  body?: string;
}

export interface CommentInput {
  path: string;
  body: string;
  position?: number;
  line?: number;
  side?: "LEFT" | "RIGHT";
  start_line?: number;
  start_side?: "LEFT" | "RIGHT";
}

function unprocessable(reason: string): Refusal {
  return new Refusal(422, "Unprocessable Entity", [reason]);
}

function checkLength(body: string): void {
  if (isLongerThan(body, MAX_BODY)) throw unprocessable(`Body is too long (maximum is ${MAX_BODY} characters)`);
}

function place(act: Act, files: FileDiff[], input: CommentInput): ReviewComment {
  const { path, body, side = "RIGHT", start_side: startSide = side, start_line: startLine } = input;
  checkLength(body);
  const file = files.find((it) => it.path === path);
  if (!file) throw unprocessable("Path could not be resolved");
  const lines = patchLines(file.patch);
  const end = lines.find((it) => (input.line === undefined ? it.position === input.position : it[side] === input.line));
  if (!end) throw unprocessable("Line could not be resolved");
  if (startLine !== undefined) {
    const start = lines.find((it) => it[startSide] === startLine);
    if (start?.hunk !== end.hunk || start.position >= end.position) {
      throw unprocessable("Start line must precede the end line, in the same hunk");
    }
  }
  const hunk = file.patch
    .split("\n")
    .slice(end.hunk, end.position + 1)
    .join("\n");
  const actualSide = end[side] === undefined ? "LEFT" : side;
  const line = end[actualSide] ?? 0;
  return { id: act.world.nextId(), path, body, position: end.position, line, side: actualSide, startLine, hunk };
}

export function submitReview(act: Act, issue: PullRequest, review: Review, verdict: Verdict): void {
  const { world, repo, actor } = act;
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
  issue.updatedAt = world.now();
  world.emit("event", { name: "pull_request_review", action: "submitted", repo, sender: actor.account, issue, review });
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
  const files = comments.length > 0 ? (await diffSinceFork(repo, pull.baseSha, sha)).files : [];
  if (pull.reviews.some((other) => other.state === "PENDING" && other.author === actor.account)) {
    throw unprocessable("User can only have one pending review per pull request");
  }
  checkLength(body);
  const review: Review = {
    id: world.nextId(),
    author: actor.account,
    isBinding: canWrite(actor, repo, "contents"),
    body,
    state: "PENDING",
    sha,
    at: world.now(),
    comments: comments.map((comment) => place(act, files, comment)),
  };
  if (event) submitReview(act, issue, review, { event });
  pull.reviews.push(review);
  return review;
}
