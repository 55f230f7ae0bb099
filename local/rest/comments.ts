import { z } from "zod";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { commentJson, reactionJson, REACTIONS } from "../json/issues.ts";
import { scopeOf } from "../model/access.ts";
import { createComment, deleteComment, editComment, react } from "../model/comments.ts";
import type { Comment, Issue, Post } from "../model/records.ts";
import { found } from "../model/refusal.ts";
import { inWantedOrder, issueOf, writeTo } from "./issues.ts";

export const CommentBody = z.object({ body: z.string() });
const NewReaction = z.object({ content: z.enum(REACTIONS) });

function commentOf(call: Call): Comment {
  const comment = found(call.repo.comments.get(call.number("id")));
  call.read(scopeOf(comment.issue));
  return comment;
}

function listComments(call: Call, comments: Comment[]): Promise<Reply> {
  const { since } = call;
  const fresh = comments.filter((comment) => comment.updatedAt >= since);
  return call.page(fresh, (comment) => commentJson(call, comment));
}

export function listReactions(call: Call, post: Post): Promise<Reply> {
  const reactions = post.reactions.filter((reaction) => call.wants("content", reaction.content));
  return call.page(reactions, (reaction) => reactionJson(call, reaction));
}

export function addReaction(call: Call, issue: Issue, post: Post): Reply {
  const { reaction, isNew } = react(call.write(scopeOf(issue), "read"), post, call.body(NewReaction).content);
  return new Reply(isNew ? 201 : 200, reactionJson(call, reaction));
}

export const commentRoutes: Routes = {
  "GET REPO/issues/comments": (call) => {
    const comments = [...call.read("issues").repo.comments.values()];
    // Without `sort`, GitHub ignores `direction`.
    return listComments(call, call.query("sort") ? inWantedOrder(call, comments, "asc") : comments);
  },
  "GET REPO/issues/comments/:id": (call) => commentJson(call, commentOf(call)),
  "PATCH REPO/issues/comments/:id": (call) => {
    const comment = commentOf(call);
    editComment(writeTo(call, comment.issue, comment, "write"), comment, call.body(CommentBody).body);
    return commentJson(call, comment);
  },
  "DELETE REPO/issues/comments/:id": (call) => {
    const comment = commentOf(call);
    deleteComment(writeTo(call, comment.issue, comment, "write"), comment);
    return new Reply(204);
  },
  "GET REPO/issues/comments/:id/reactions": (call) => listReactions(call, commentOf(call)),
  "POST REPO/issues/comments/:id/reactions": (call) => addReaction(call, commentOf(call).issue, commentOf(call)),
  "GET REPO/issues/:number/comments": (call) => listComments(call, issueOf(call).comments),
  "POST REPO/issues/:number/comments": (call) => {
    const issue = issueOf(call);
    const comment = createComment(call.write(scopeOf(issue), "read"), issue, call.body(CommentBody).body);
    return new Reply(201, commentJson(call, comment));
  },
  "GET REPO/issues/:number/reactions": (call) => listReactions(call, issueOf(call)),
  "POST REPO/issues/:number/reactions": (call) => addReaction(call, issueOf(call), issueOf(call)),
};
