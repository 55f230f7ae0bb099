// The hub's GraphQL. One query gives all that a decision needs, as of one moment.
import type { Visibility } from "../../core/companions.ts";
import { LEDGER_BRANCH, ledgerPath, questBranch } from "../../core/names.ts";
import type { Revision } from "../../core/schema.ts";
import { ask, graphql, isMissingPart } from "../github/graphql.ts";
import type { Remote } from "../github/remote.ts";
import { isTipError, type Tips, tipFields, tipsIn } from "./tips.ts";

export interface Actor {
  __typename: string;
  login: string;
}

export interface CommentNode {
  id: string;
  fullDatabaseId: string;
  body: string;
  createdAt: string;
  lastEditedAt: string | null;
  isMinimized: boolean;
  viewerDidAuthor: boolean;
  author: Actor | null;
  editor: Actor | null;
}

export interface CommentPage {
  pageInfo: { hasPreviousPage: boolean; startCursor: string | null };
  nodes: CommentNode[];
}

export type EventNode =
  | { __typename: "LabeledEvent"; id: string; createdAt: string; label: { name: string }; actor: Actor | null }
  | { __typename: "RenamedTitleEvent"; createdAt: string }
  | { __typename: "ClosedEvent"; id: string };

/** An issue or pull request that may be in another repository. */
export interface Linked {
  number: number;
  repository: { databaseId: number };
}

export interface IssueNode {
  __typename: "Issue";
  id: string;
  number: number;
  title: string;
  body: string;
  issueState: "OPEN" | "CLOSED";
  lastEditedAt: string | null;
  viewerDidAuthor: boolean;
  author: Actor | null;
  parent: Linked | null;
  subIssues: { totalCount: number };
  closers: { nodes: (Linked & { headRefName: string; isCrossRepository: boolean; state: string })[] } | null;
  labels: { nodes: { name: string }[] };
  timelineItems: { nodes: EventNode[] };
  comments: CommentPage;
}

export interface PullNode {
  number: number;
  state: "OPEN" | "CLOSED" | "MERGED";
  isDraft: boolean;
  isCrossRepository: boolean;
  viewerDidAuthor: boolean;
  author: Actor | null;
  headRefName: string;
  headRefOid: string;
  baseRefName: string;
  baseRef: RefNode | null;
  headRef: RefNode | null;
}

export interface CheckNode {
  __typename: "CheckRun" | "StatusContext";
  name: string;
  /** A check run's conclusion, or a status's state. */
  conclusion?: string | null;
  state?: string;
  databaseId?: number;
  title?: string | null;
  description?: string | null;
  checkSuite?: { app: { databaseId: number; slug: string } | null };
}

export interface Rollup {
  statusCheckRollup: { contexts: { pageInfo: { hasNextPage: boolean }; nodes: CheckNode[] }; state: string } | null;
}

/** What only a quest's own pull request is asked for. */
export interface LifeNode {
  id: string;
  mergeable: "MERGEABLE" | "CONFLICTING" | "UNKNOWN";
  mergeStateStatus: string;
  reviewDecision: string | null;
  isMergeQueueEnabled: boolean;
  reviews: {
    nodes: { fullDatabaseId: string; state: string; body: string; author: Actor | null; editor: Actor | null }[];
  } | null;
  /** Apart, since every reply in a thread is a review too, and would crowd them out. */
  verdicts: { nodes: { state: string; author: Actor | null }[] } | null;
  checked: { target: Rollup } | null;
  baseChecked: { target: Rollup } | null;
}

export interface RefNode {
  name: string;
  target: { oid: string; tree: { oid: string } };
}

export interface Snapshot {
  id: string;
  visibility: Visibility;
  mergeCommitAllowed: boolean;
  squashMergeAllowed: boolean;
  /** The other repositories that the rules draw on. */
  tips: Tips;
  trunk: RefNode | null;
  branch: RefNode | null;
  ledgerBranch: { name: string } | null;
  ledger: { oid: string } | null;
  subject:
    | IssueNode
    | (PullNode & { __typename: "PullRequest"; title: string; body: string; comments: CommentPage })
    | null;
  pull?: (PullNode & LifeNode & { comments: CommentPage }) | null;
}

export const WHO = "{ __typename login }";
export const LINKED = "number repository { databaseId }";
const TIP = "{ name target { oid ... on Commit { tree { oid } } } }";
export const PULL = `number state isDraft isCrossRepository viewerDidAuthor author ${WHO} headRefName headRefOid baseRefName baseRef ${TIP} headRef ${TIP}`;
export const ROLLUP = `... on Commit { statusCheckRollup { state contexts(first: 100) {
  pageInfo { hasNextPage }
  nodes {
    __typename
    ... on CheckRun { name conclusion databaseId title checkSuite { app { databaseId slug } } }
    ... on StatusContext { name: context state description }
  }
} } }`;
const LIFE = `id mergeable mergeStateStatus reviewDecision isMergeQueueEnabled
  reviews(last: 100, states: [COMMENTED, CHANGES_REQUESTED, APPROVED]) { nodes { fullDatabaseId state body author ${WHO} editor ${WHO} } }
  verdicts: reviews(last: 100, states: [CHANGES_REQUESTED, APPROVED]) { nodes { state author ${WHO} } }
  checked: headRef { target { ${ROLLUP} } }
  baseChecked: baseRef { target { ${ROLLUP} } }`;
const COMMENTS = `{
  pageInfo { hasPreviousPage startCursor }
  nodes { id fullDatabaseId body createdAt lastEditedAt isMinimized viewerDidAuthor author ${WHO} editor ${WHO} }
}`;

const snapshotQuery = (
  more: string,
): string => `query($owner: String!, $repo: String!, $number: Int!, $branch: String!, $ledger: String!, $pull: Int!, $hasPull: Boolean!) {
  repository(owner: $owner, name: $repo) {
    id visibility mergeCommitAllowed squashMergeAllowed
    trunk: defaultBranchRef ${TIP}
    branch: ref(qualifiedName: $branch) ${TIP}
    ledgerBranch: ref(qualifiedName: "refs/heads/${LEDGER_BRANCH}") { name }
    ledger: object(expression: $ledger) { oid }
    subject: issueOrPullRequest(number: $number) {
      __typename
      ... on PullRequest { ${PULL} title body comments(last: 50) ${COMMENTS} }
      ... on Issue {
        id number title body issueState: state lastEditedAt viewerDidAuthor author ${WHO}
        parent { ${LINKED} }
        subIssues(first: 1) { totalCount }
        closers: closedByPullRequestsReferences(first: 10) { nodes { ${LINKED} headRefName isCrossRepository state } }
        labels(first: 100) { nodes { name } }
        comments(last: 50) ${COMMENTS}
        timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT, CLOSED_EVENT]) {
          nodes {
            __typename
            ... on LabeledEvent { id createdAt label { name } actor ${WHO} }
            ... on RenamedTitleEvent { createdAt }
            ... on ClosedEvent { id }
          }
        }
      }
    }
    pull: pullRequest(number: $pull) @include(if: $hasPull) { ${PULL} ${LIFE} comments(last: 50) ${COMMENTS} }
  }
  ${more}
}`;

const BRANCH = `query($owner: String!, $repo: String!, $branch: String!) {
  repository(owner: $owner, name: $repo) { branch: ref(qualifiedName: $branch) ${TIP} }
}`;

const EARLIER_COMMENTS = `query($owner: String!, $repo: String!, $number: Int!, $before: String) {
  repository(owner: $owner, name: $repo) {
    subject: issueOrPullRequest(number: $number) {
      ... on Issue { comments(last: 100, before: $before) ${COMMENTS} }
      ... on PullRequest { comments(last: 100, before: $before) ${COMMENTS} }
    }
  }
}`;

const OPEN_PULLS = `query($owner: String!, $repo: String!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequests(states: [OPEN], first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { ${PULL} } }
  }
}`;

export async function readSnapshot(
  remote: Remote,
  number: number,
  pull: number | undefined,
  related: string[],
): Promise<Snapshot> {
  const variables = {
    ...remote.at,
    number,
    branch: `refs/heads/${questBranch(number)}`,
    ledger: `refs/heads/${LEDGER_BRANCH}:${ledgerPath(number)}`,
    pull: pull ?? 0,
    hasPull: pull !== undefined,
  };
  const answer = await graphql<{ repository: Omit<Snapshot, "tips"> }>(
    remote,
    snapshotQuery(tipFields(related)),
    variables,
    (error) => isMissingPart(error) || isTipError(error),
  );
  return { ...answer.data.repository, tips: tipsIn(answer, related) };
}

export async function readBranch(remote: Remote, name: string): Promise<Revision | null> {
  const { branch } = await ask<{ branch: RefNode | null }>(remote, BRANCH, { branch: `refs/heads/${name}` });
  return branch && revisionOf(branch);
}

const TRUNK = `query($owner: String!, $repo: String!) {
  repository(owner: $owner, name: $repo) { trunk: defaultBranchRef ${TIP} }
}`;

export async function readTrunk(remote: Remote): Promise<Revision & { branch: string }> {
  const { trunk } = await ask<{ trunk: RefNode }>(remote, TRUNK, {});
  return { branch: trunk.name, ...revisionOf(trunk) };
}

export async function readEarlierComments(remote: Remote, number: number, before: string | null): Promise<CommentPage> {
  type Answer = { subject: { comments: CommentPage } };
  return (await ask<Answer>(remote, EARLIER_COMMENTS, { number, before })).subject.comments;
}

export async function readOpenPulls(remote: Remote): Promise<PullNode[]> {
  type Answer = { pullRequests: { pageInfo: { hasNextPage: boolean; endCursor: string | null }; nodes: PullNode[] } };
  const pulls: PullNode[] = [];
  for (let after: string | null = null; ;) {
    const { pullRequests }: Answer = await ask<Answer>(remote, OPEN_PULLS, { after });
    pulls.push(...pullRequests.nodes);
    if (!pullRequests.pageInfo.hasNextPage) return pulls;
    after = pullRequests.pageInfo.endCursor;
  }
}

const QUEUE = `query($owner: String!, $repo: String!, $branch: String!) {
  repository(owner: $owner, name: $repo) {
    mergeQueue(branch: $branch) { entries(first: 100) { nodes { position headCommit { oid } pullRequest { ${PULL} } } } }
  }
}`;

interface QueueEntry {
  position: number;
  headCommit: { oid: string } | null;
  pullRequest: PullNode;
}

/** In the order that they merge. */
export async function readQueue(remote: Remote, branch: string): Promise<QueueEntry[]> {
  const { mergeQueue } = await ask<{ mergeQueue: { entries: { nodes: QueueEntry[] } | null } | null }>(remote, QUEUE, {
    branch,
  });
  return mergeQueue?.entries?.nodes.toSorted((a, b) => a.position - b.position) ?? [];
}

export function revisionOf({ target }: RefNode): Revision {
  return { commit: target.oid, tree: target.tree.oid };
}
