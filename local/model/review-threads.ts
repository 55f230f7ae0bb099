import { diff, type FileDiff, patchLines } from "../git/diff.ts";
import { announceComment } from "./comments.ts";
import type { Account, PullRequest, Review, ReviewComment, ReviewThread } from "./records.ts";
import { Refusal } from "./refusal.ts";
import type { Act } from "./world.ts";

export interface Placement {
  path: string;
  subject_type?: "line" | "file";
  position?: number;
  line?: number;
  side?: "LEFT" | "RIGHT";
  start_line?: number;
  start_side?: "LEFT" | "RIGHT";
}

export function unprocessable(reason: string): Refusal {
  return new Refusal(422, "Unprocessable Entity", [reason]);
}

/** A pending review is seen only by its author. */
export function reviewsSeenBy({ pull }: PullRequest, viewer?: Account): Review[] {
  return pull.reviews.filter((review) => review.state !== "PENDING" || review.author === viewer);
}

export function reviewCommentsOf(issue: PullRequest, viewer?: Account): ReviewComment[] {
  return reviewsSeenBy(issue, viewer).flatMap((review) => review.comments);
}

export function threadsOf(issue: PullRequest, viewer?: Account): Map<ReviewThread, ReviewComment[]> {
  return Map.groupBy(reviewCommentsOf(issue, viewer), (comment) => comment.thread);
}

export function startThread({ world }: Act, sha: string, files: FileDiff[], input: Placement): ReviewThread {
  const { path, side = "RIGHT", start_side: startSide = side, start_line: startLine } = input;
  const file = files.find((it) => it.path === path);
  if (!file) throw unprocessable("Path could not be resolved");
  const common = { id: world.nextId(), sha, path, shift: 0 };
  if (input.subject_type === "file") return { ...common, position: 1, side, hunk: "" };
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
  return { ...common, position: end.position, line: end[actualSide], side: actualSide, startLine, hunk };
}

function shiftOf({ line, side }: ReviewThread, change: FileDiff | undefined): number | undefined {
  if (!change || side === "LEFT") return 0;
  if (line === undefined || change.status !== "modified") return undefined;
  const nearest = patchLines(change.patch).findLast((it) => it.LEFT !== undefined && it.LEFT <= line);
  if (nearest?.LEFT === undefined) return 0;
  return nearest.RIGHT === undefined ? undefined : nearest.RIGHT - nearest.LEFT;
}

/** Finds where these threads' lines are at the head. */
export async function followThreads({ repo, pull }: PullRequest, reviews: Review[]): Promise<void> {
  for (const thread of new Set(reviews.flatMap((review) => review.comments).map((comment) => comment.thread))) {
    const files = thread.sha === pull.headSha ? [] : (await diff(repo.git, thread.sha, pull.headSha)).files;
    thread.shift = shiftOf(
      thread,
      files.find((it) => (it.previousPath ?? it.path) === thread.path),
    );
  }
}

/** What a line number of the thread's own commit is at the head. */
export function atHead({ shift }: ReviewThread, line: number | undefined): number | null {
  return shift === undefined || line === undefined ? null : line + shift;
}

export function setResolved(
  { world, repo, actor }: Act,
  issue: PullRequest,
  thread: ReviewThread,
  isResolved: boolean,
): void {
  if (isResolved === (thread.resolvedBy !== undefined)) return;
  thread.resolvedBy = isResolved ? actor.account : undefined;
  const action = isResolved ? "resolved" : "unresolved";
  world.emit("event", { name: "pull_request_review_thread", action, repo, sender: actor.account, issue, thread });
}

/** When a thread's first comment goes, the next takes its place. */
export function deleteReviewComment(act: Act, comment: ReviewComment): void {
  comment.review.comments = comment.review.comments.filter((other) => other !== comment);
  const [first, ...replies] = threadsOf(comment.issue).get(comment.thread) ?? [];
  if (first) first.replyTo = undefined;
  for (const reply of replies) reply.replyTo = first;
  announceComment(act, "deleted", comment);
}
