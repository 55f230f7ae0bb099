import { associationOf, type Json, nodeId, timestamp } from "../json/accounts.ts";
import { issueWebUrl, REACTIONS } from "../json/issues.ts";
import type { Account, Comment, Post } from "../model/records.ts";
import { bodyHtml } from "../model/uploads.ts";
import type { Act } from "../model/world.ts";

const THUMBS: Record<string, string> = { "+1": "THUMBS_UP", "-1": "THUMBS_DOWN" };

export function reactionName(content: string): string {
  return THUMBS[content] ?? content.toUpperCase();
}

export function actorNode({ id, login, type }: Account): Json {
  return { __typename: type, databaseId: id, login: login.replace(/\[bot]$/, "") };
}

export function postNode(view: Act, post: Post, databaseId = post.id): Json {
  return {
    databaseId,
    fullDatabaseId: String(databaseId),
    author: actorNode(post.author),
    authorAssociation: associationOf(view, post.author),
    viewerDidAuthor: post.author === view.actor.account,
    editor: post.edit && actorNode(post.edit.by),
    createdAt: timestamp(post.createdAt),
    updatedAt: timestamp(post.updatedAt),
    lastEditedAt: timestamp(post.edit?.at),
    reactionGroups: () =>
      REACTIONS.map((content) => ({
        content: reactionName(content),
        viewerHasReacted: post.reactions.some((it) => it.content === content && it.user === view.actor.account),
      })),
  };
}

export function commentNode(view: Act, comment: Comment): Json {
  const url = `${issueWebUrl(view, comment.issue)}#issuecomment-${comment.id}`;
  return {
    __typename: "IssueComment",
    id: nodeId("IC", comment.id),
    url,
    body: comment.body,
    bodyHTML: () => bodyHtml(view.world, view.repo, comment.body),
    isMinimized: view.world.hiddenComments.has(comment.id),
    ...postNode(view, comment),
  };
}
