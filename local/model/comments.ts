import { MAX_BODY, newPost } from "./issues.ts";
import type { Comment, Issue, Post, Reaction, ReviewComment } from "./records.ts";
import { requireText } from "./refusal.ts";
import type { Act } from "./world.ts";

export function announceComment(act: Act, action: string, comment: Comment | ReviewComment, details?: object): void {
  const { world, repo, actor } = act;
  const common = { action, repo, sender: actor.account, details };
  comment.issue.updatedAt = world.now();
  if (!("review" in comment)) world.emit("event", { name: "issue_comment", comment, ...common });
  else if (comment.review.state !== "PENDING")
    world.emit("event", { name: "pull_request_review_comment", comment, ...common });
}

export function createComment(act: Act, issue: Issue, body: string): Comment {
  requireText("IssueComment", "body", body, MAX_BODY);
  const comment = { ...newPost(act), body, issue };
  issue.comments.push(comment);
  act.repo.comments.set(comment.id, comment);
  announceComment(act, "created", comment);
  return comment;
}

export function editComment(act: Act, comment: Comment, body: string): void {
  requireText("IssueComment", "body", body, MAX_BODY);
  if (body === comment.body) return;
  const changes = { body: { from: comment.body } };
  comment.body = body;
  comment.updatedAt = act.world.now();
  comment.edit = { at: comment.updatedAt, by: act.actor.account };
  announceComment(act, "edited", comment, { changes });
}

export function deleteComment(act: Act, comment: Comment): void {
  comment.issue.comments = comment.issue.comments.filter((other) => other !== comment);
  act.repo.comments.delete(comment.id);
  announceComment(act, "deleted", comment);
}

export function react({ world, actor }: Act, post: Post, content: string): { reaction: Reaction; isNew: boolean } {
  const old = post.reactions.find((it) => it.user === actor.account && it.content === content);
  if (old) return { reaction: old, isNew: false };
  const reaction = { id: world.nextId(), content, user: actor.account, createdAt: world.now() };
  post.reactions.push(reaction);
  return { reaction, isNew: true };
}
