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
  fullDatabaseId: string;
  body: string;
  createdAt: string;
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
  baseRef: { target: { oid: string } } | null;
}

export interface RefNode {
  name: string;
  target: { oid: string; tree: { oid: string } };
}

export interface Snapshot {
  id: string;
  visibility: Visibility;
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
  pull?: (PullNode & { comments: CommentPage }) | null;
}

export const WHO = "{ __typename login }";
export const LINKED = "number repository { databaseId }";
const TIP = "{ name target { oid ... on Commit { tree { oid } } } }";
const PULL = `number state isDraft isCrossRepository viewerDidAuthor author ${WHO} headRefName headRefOid baseRefName baseRef { target { oid } }`;
const COMMENTS = `{
  pageInfo { hasPreviousPage startCursor }
  nodes { fullDatabaseId body createdAt viewerDidAuthor author ${WHO} editor ${WHO} }
}`;

const snapshotQuery = (
  more: string,
): string => `query($owner: String!, $repo: String!, $number: Int!, $branch: String!, $ledger: String!, $pull: Int!, $hasPull: Boolean!) {
  repository(owner: $owner, name: $repo) {
    id visibility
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
    pull: pullRequest(number: $pull) @include(if: $hasPull) { ${PULL} comments(last: 50) ${COMMENTS} }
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

export function revisionOf({ target }: RefNode): Revision {
  return { commit: target.oid, tree: target.tree.oid };
}
