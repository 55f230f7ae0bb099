import { nodeId } from "../json/accounts.ts";
import { issueNodeId } from "../json/issues.ts";
import { canWrite, forbidden, readableIssues, visible } from "../model/access.ts";
import { isPullRequest } from "../model/issues.ts";
import type { Comment, Issue, Post, PullRequest, Repository, ReviewComment, Role } from "../model/records.ts";
import { reviewCommentsOf, reviewsSeenBy } from "../model/review-threads.ts";
import type { Act } from "../model/world.ts";
import { failure } from "./connection.ts";

/** Who is asking, before it is known about which repository. */
export type Viewer = Omit<Act, "repo">;

export function resolved<T>(id: string, value: T | undefined): T {
  if (value === undefined) throw failure("NOT_FOUND", `Could not resolve to a node with the global id of '${id}'`);
  return value;
}

export function repositoryAt({ world, actor }: Viewer, id: string): Repository {
  const repo = [...world.repositories.values()].find((it) => nodeId("R", it.id) === id);
  return resolved(id, visible(actor, repo));
}

/** `type` narrows it to issues or to pull requests. */
export function issueAt({ world, actor }: Viewer, id: string, type?: "I" | "PR"): Issue {
  const [prefix, number] = id.split("_");
  const issue = prefix === (type ?? prefix) ? world.issues.get(Number(number)) : undefined;
  return resolved(id, issue && issueNodeId(issue) === id && visible(actor, issue.repo) ? issue : undefined);
}

/** A token needs write permission on `scope`; a person needs `role`. */
export function writable({ world, actor }: Viewer, repo: Repository, scope: string, role: Role): Act {
  if (!canWrite(actor, repo, scope, role)) throw forbidden(actor);
  return { world, repo, actor };
}

function pullsSeenBy({ world, actor }: Viewer): PullRequest[] {
  return readableIssues(actor, [...world.issues.values()].filter(isPullRequest));
}

function reviewCommentsSeenBy(viewer: Viewer): ReviewComment[] {
  return pullsSeenBy(viewer).flatMap((issue) => reviewCommentsOf(issue, viewer.actor.account));
}

/** A review thread's comments. */
export function threadAt(viewer: Viewer, id: string): [ReviewComment, ...ReviewComment[]] {
  const [first, ...replies] = reviewCommentsSeenBy(viewer).filter(({ thread }) => nodeId("PRRT", thread.id) === id);
  return [resolved(id, first), ...replies];
}

/** An issue, a pull request, a review or a comment of either kind, with the issue that it belongs to. */
export function postAt(viewer: Viewer, id: string): { post: Post; issue: Issue } {
  const [type = "", number] = id.split("_");
  if (type === "PRR") {
    const reviews = pullsSeenBy(viewer).flatMap((issue) =>
      reviewsSeenBy(issue, viewer.actor.account).map((post) => ({ post, issue })),
    );
    return resolved(
      id,
      reviews.find(({ post }) => post.id === Number(number)),
    );
  }
  if (type !== "IC" && type !== "PRRC") return { post: issueAt(viewer, id), issue: issueAt(viewer, id) };
  const comments: Comment[] =
    type === "PRRC"
      ? reviewCommentsSeenBy(viewer)
      : readableIssues(viewer.actor, [...viewer.world.issues.values()]).flatMap((issue) => issue.comments);
  const post = resolved(
    id,
    comments.find((comment) => comment.id === Number(number)),
  );
  return { post, issue: post.issue };
}
