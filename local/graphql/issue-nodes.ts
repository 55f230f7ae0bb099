import { commitsBetween } from "../git/history.ts";
import { type Json, nodeId, timestamp } from "../json/accounts.ts";
import { issueNodeId, issueWebUrl } from "../json/issues.ts";
import { readableIssues, scopeOf, visible } from "../model/access.ts";
import { issuesClosedBy, pullsClosing } from "../model/closing.ts";
import { isPullRequest } from "../model/issues.ts";
import { hasQueue } from "../model/merge-queue.ts";
import { mergeability } from "../model/merges.ts";
import type { Issue, IssueEvent, Label, PullRequest, Relation } from "../model/records.ts";
import { bodyHtml } from "../model/uploads.ts";
import type { Act } from "../model/world.ts";
import { connection, type Paging, readable } from "./connection.ts";
import { objectNode, refNode } from "./git-nodes.ts";
import type { Viewer } from "./ids.ts";
import { actorNode, commentNode, postNode } from "./post-nodes.ts";
import { reviewFields } from "./review-nodes.ts";

/** Repositories hold issues, so the way back comes through GraphQL's context and not an import. */
export interface Context {
  repositoryNode: (view: Act) => Json;
}

const EVENT_TYPES: Record<IssueEvent["event"], string> = {
  labeled: "LabeledEvent",
  unlabeled: "UnlabeledEvent",
  renamed: "RenamedTitleEvent",
  closed: "ClosedEvent",
  reopened: "ReopenedEvent",
  merged: "MergedEvent",
  sub_issue_added: "SubIssueAddedEvent",
  sub_issue_removed: "SubIssueRemovedEvent",
  parent_issue_added: "ParentIssueAddedEvent",
  parent_issue_removed: "ParentIssueRemovedEvent",
  blocked_by_added: "BlockedByAddedEvent",
  blocked_by_removed: "BlockedByRemovedEvent",
  blocking_added: "BlockingAddedEvent",
  blocking_removed: "BlockingRemovedEvent",
};

export function labelNode({ id, name }: Label): Json {
  return { id: nodeId("LA", id), name };
}

function firstReadable(view: Act, issues: Issue[]): Json | undefined {
  const [issue] = readableIssues(view.actor, issues);
  return issue && issueNode(view, issue);
}

function issuesField(view: Act, issues: Issue[], paging: Paging): Json {
  return connection(readableIssues(view.actor, issues), paging, (issue) => issueNode(view, issue));
}

function eventNode(view: Act, { id, event, createdAt, actor, label, rename, link, stateReason }: IssueEvent): Json {
  const other = (): Json | undefined => link && firstReadable(view, [link.other]);
  return {
    __typename: EVENT_TYPES[event],
    id: nodeId("E", id),
    createdAt: timestamp(createdAt),
    actor: actorNode(actor),
    label: label && labelNode(label),
    previousTitle: rename?.from,
    currentTitle: rename?.to,
    stateReason: stateReason?.toUpperCase(),
    subIssue: other,
    parent: other,
    blockingIssue: other,
    blockedIssue: other,
  };
}

function timeline(view: Act, issue: Issue, args: Paging & { itemTypes?: string[] | null }): Json {
  const wanted = args.itemTypes?.map((type) => type.replaceAll("_", ""));
  const items = [...issue.events, ...issue.comments]
    .filter(
      (item) => wanted?.includes(("event" in item ? EVENT_TYPES[item.event] : "IssueComment").toUpperCase()) ?? true,
    )
    .sort((a, b) => a.id - b.id);
  return connection(items, args, (item) => ("event" in item ? eventNode(view, item) : commentNode(view, item)));
}

function pullFields(view: Act, issue: PullRequest): Json {
  const { pull } = issue;
  const headView = { ...view, repo: pull.headRepo };
  const isHeadVisible = visible(view.actor, pull.headRepo) !== undefined;
  return {
    __typename: "PullRequest",
    ...reviewFields(view, issue),
    isDraft: pull.isDraft,
    isCrossRepository: pull.headRepo !== view.repo,
    maintainerCanModify: false,
    headRepository: (_args: unknown, { repositoryNode }: Context) => (isHeadVisible ? repositoryNode(headView) : null),
    headRepositoryOwner: actorNode(pull.headRepo.owner),
    merged: pull.merged !== undefined,
    mergedAt: timestamp(pull.merged?.at),
    mergeCommit: () => objectNode(view, pull.merged?.sha),
    mergeable: async () => {
      const { mergeable } = await mergeability(view.repo, issue);
      if (mergeable === null) return "UNKNOWN";
      return mergeable ? "MERGEABLE" : "CONFLICTING";
    },
    mergeStateStatus: async () => (await mergeability(view.repo, issue)).mergeable_state.toUpperCase(),
    isInMergeQueue: view.repo.mergeQueue.some((entry) => entry.issue === issue),
    isMergeQueueEnabled: () => hasQueue(view.repo, pull.base),
    mergedBy: pull.merged && actorNode(pull.merged.by),
    additions: pull.size.additions,
    deletions: pull.size.deletions,
    changedFiles: pull.size.files,
    commits: async (paging: Paging) =>
      connection(await commitsBetween(view.repo.git, pull.baseSha, pull.headSha), paging, (sha) => ({
        commit: () => objectNode(view, sha),
      })),
    closingIssuesReferences: (paging: Paging) => issuesField(view, issuesClosedBy(view.world, issue), paging),
    headRefName: pull.head,
    headRefOid: pull.headSha,
    headRef: () => (isHeadVisible ? refNode(headView, `refs/heads/${pull.head}`) : null),
    baseRefName: pull.base,
    baseRefOid: pull.baseSha,
    baseRef: () => refNode(view, `refs/heads/${pull.base}`),
  };
}

export function stateOf(issue: Issue): string {
  if (issue.pull?.merged) return "MERGED";
  return issue.closed ? "CLOSED" : "OPEN";
}

export function issueNode({ world, actor }: Viewer, issue: Issue): Json {
  const view = { world, actor, repo: issue.repo };
  const linked = (relation: Relation) => (paging: Paging) => issuesField(view, issue.links[relation], paging);
  readable(view, scopeOf(issue));
  return {
    __typename: "Issue",
    ...postNode(view, issue, issue.pull?.id),
    id: issueNodeId(issue),
    url: issueWebUrl(view, issue),
    number: issue.number,
    title: issue.title,
    body: issue.body ?? "",
    bodyHTML: () => bodyHtml(world, issue.repo, issue.body ?? ""),
    state: stateOf(issue),
    stateReason: issue.stateReason?.toUpperCase(),
    repository: (_args: unknown, { repositoryNode }: Context) => repositoryNode(view),
    parent: () => firstReadable(view, issue.links.parent_issue),
    subIssues: linked("sub_issue"),
    blockedBy: linked("blocked_by"),
    blocking: linked("blocking"),
    closedByPullRequestsReferences: (args: Paging & { includeClosedPrs: boolean }) =>
      issuesField(
        view,
        pullsClosing(world, issue).filter((it) => args.includeClosedPrs || !it.closed),
        args,
      ),
    closed: issue.closed !== undefined,
    closedAt: timestamp(issue.closed?.at),
    labels: (paging: Paging) => connection(issue.labels, paging, labelNode),
    comments: (paging: Paging) => connection(issue.comments, paging, (comment) => commentNode(view, comment)),
    timelineItems: (args: Paging) => timeline(view, issue, args),
    ...(isPullRequest(issue) && pullFields(view, issue)),
  };
}
