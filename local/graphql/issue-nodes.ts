import { associationOf, type Json, nodeId, timestamp } from "../json/accounts.ts";
import { issueNodeId, issueWebUrl } from "../json/issues.ts";
import { scopeOf } from "../model/access.ts";
import { isPullRequest } from "../model/issues.ts";
import { mergeability } from "../model/merges.ts";
import type { Account, Comment, Issue, IssueEvent, Label, Post, PullRequest } from "../model/records.ts";
import type { Act } from "../model/world.ts";
import { connection, type Paging, readable } from "./connection.ts";
import { objectNode, refNode } from "./git-nodes.ts";

const EVENT_TYPES: Record<IssueEvent["event"], string> = {
  labeled: "LabeledEvent",
  unlabeled: "UnlabeledEvent",
  renamed: "RenamedTitleEvent",
  closed: "ClosedEvent",
  reopened: "ReopenedEvent",
  merged: "MergedEvent",
};

function actorNode({ id, login, type }: Account): Json {
  return { __typename: type, databaseId: id, login: login.replace(/\[bot]$/, "") };
}

function labelNode({ id, name }: Label): Json {
  return { id: nodeId("LA", id), name };
}

function postNode(view: Act, post: Post, databaseId = post.id): Json {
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
  };
}

function commentNode(view: Act, comment: Comment): Json {
  const url = `${issueWebUrl(view, comment.issue)}#issuecomment-${comment.id}`;
  return {
    __typename: "IssueComment",
    id: nodeId("IC", comment.id),
    url,
    body: comment.body,
    ...postNode(view, comment),
  };
}

function eventNode({ id, event, createdAt, actor, label, rename }: IssueEvent): Json {
  return {
    __typename: EVENT_TYPES[event],
    id: nodeId("E", id),
    createdAt: timestamp(createdAt),
    actor: actorNode(actor),
    label: label && labelNode(label),
    previousTitle: rename?.from,
    currentTitle: rename?.to,
  };
}

function timeline(view: Act, issue: Issue, args: Paging & { itemTypes?: string[] | null }): Json {
  const wanted = args.itemTypes?.map((type) => type.replaceAll("_", ""));
  const items = [...issue.events, ...issue.comments]
    .filter(
      (item) => wanted?.includes(("event" in item ? EVENT_TYPES[item.event] : "IssueComment").toUpperCase()) ?? true,
    )
    .sort((a, b) => a.id - b.id);
  return connection(items, args, (item) => ("event" in item ? eventNode(item) : commentNode(view, item)));
}

function pullFields(view: Act, issue: PullRequest): Json {
  const { pull } = issue;
  return {
    __typename: "PullRequest",
    isDraft: pull.isDraft,
    isCrossRepository: false,
    merged: pull.merged !== undefined,
    mergedAt: timestamp(pull.merged?.at),
    mergeCommit: () => objectNode(view, pull.merged?.sha),
    mergeable: async () => {
      const { mergeable } = await mergeability(view.repo, issue);
      if (mergeable === null) return "UNKNOWN";
      return mergeable ? "MERGEABLE" : "CONFLICTING";
    },
    headRefName: pull.head,
    headRefOid: pull.headSha,
    headRef: () => refNode(view, `refs/heads/${pull.head}`),
    baseRefName: pull.base,
    baseRefOid: pull.baseSha,
    baseRef: () => refNode(view, `refs/heads/${pull.base}`),
  };
}

export function stateOf(issue: Issue): string {
  if (issue.pull?.merged) return "MERGED";
  return issue.closed ? "CLOSED" : "OPEN";
}

export function issueNode(view: Act, issue: Issue): Json {
  readable(view, scopeOf(issue));
  return {
    __typename: "Issue",
    ...postNode(view, issue, issue.pull?.id),
    id: issueNodeId(issue),
    url: issueWebUrl(view, issue),
    number: issue.number,
    title: issue.title,
    body: issue.body ?? "",
    state: stateOf(issue),
    closed: issue.closed !== undefined,
    closedAt: timestamp(issue.closed?.at),
    labels: (paging: Paging) => connection(issue.labels, paging, labelNode),
    comments: (paging: Paging) => connection(issue.comments, paging, (comment) => commentNode(view, comment)),
    timelineItems: (args: Paging) => timeline(view, issue, args),
    ...(isPullRequest(issue) && pullFields(view, issue)),
  };
}
