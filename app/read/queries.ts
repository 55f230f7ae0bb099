// The hub's GraphQL. One query gives all that a decision needs, as of one moment.
import type { Revision } from "../../core/ledger.ts";
import { LEDGER_BRANCH, ledgerPath, questBranch } from "../../core/names.ts";
import type { Remote } from "../github/remote.ts";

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

export interface IssueNode {
  __typename: "Issue";
  number: number;
  title: string;
  body: string;
  issueState: "OPEN" | "CLOSED";
  lastEditedAt: string | null;
  labels: { nodes: { name: string }[] };
  timelineItems: { nodes: EventNode[] };
  comments: CommentPage;
}

export interface PullNode {
  number: number;
  state: "OPEN" | "CLOSED" | "MERGED";
  isDraft: boolean;
  isCrossRepository: boolean;
  author: Actor | null;
  headRefName: string;
  headRefOid: string;
  baseRefName: string;
  baseRef: { target: { oid: string } } | null;
}

interface RefNode {
  name: string;
  target: { oid: string; tree: { oid: string } };
}

export interface Snapshot {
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

const WHO = "{ __typename login }";
const TIP = "{ name target { oid ... on Commit { tree { oid } } } }";
const PULL = `number state isDraft isCrossRepository author ${WHO} headRefName headRefOid baseRefName baseRef { target { oid } }`;
const COMMENTS = `{
  pageInfo { hasPreviousPage startCursor }
  nodes { fullDatabaseId body createdAt viewerDidAuthor author ${WHO} editor ${WHO} }
}`;

const SNAPSHOT = `query($owner: String!, $repo: String!, $number: Int!, $branch: String!, $ledger: String!, $pull: Int!, $hasPull: Boolean!) {
  repository(owner: $owner, name: $repo) {
    trunk: defaultBranchRef ${TIP}
    branch: ref(qualifiedName: $branch) ${TIP}
    ledgerBranch: ref(qualifiedName: "refs/heads/${LEDGER_BRANCH}") { name }
    ledger: object(expression: $ledger) { oid }
    subject: issueOrPullRequest(number: $number) {
      __typename
      ... on PullRequest { ${PULL} title body comments(last: 50) ${COMMENTS} }
      ... on Issue {
        number title body issueState: state lastEditedAt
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

async function ask<Answer>({ octokit, at }: Remote, query: string, variables: object): Promise<Answer> {
  try {
    return (await octokit.graphql<{ repository: Answer }>(query, { ...at, ...variables })).repository;
  } catch (error) {
    // A deleted issue is an answer, not a failure. Any other error means the rest of the data may be partial.
    const { data, errors } = error as { data?: { repository: Answer | null }; errors?: { type?: string }[] };
    if (data?.repository && errors?.every(({ type }) => type === "NOT_FOUND")) return data.repository;
    throw error;
  }
}

export function readSnapshot(remote: Remote, number: number, pull: number | undefined): Promise<Snapshot> {
  return ask(remote, SNAPSHOT, {
    number,
    branch: `refs/heads/${questBranch(number)}`,
    ledger: `refs/heads/${LEDGER_BRANCH}:${ledgerPath(number)}`,
    pull: pull ?? 0,
    hasPull: pull !== undefined,
  });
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
