import { type Json, nodeId, webUrl } from "../json/accounts.ts";
import { isPullRequest } from "../model/issues.ts";
import type { Issue } from "../model/records.ts";
import type { Act } from "../model/world.ts";
import { connection, failure, type Paging, readable } from "./connection.ts";
import { expressionNode, objectNode, refNode } from "./git-nodes.ts";
import { issueNode, labelNode, stateOf } from "./issue-nodes.ts";
import { queueNode } from "./queue-nodes.ts";

interface Filter extends Paging {
  headRefName?: string | null;
  baseRefName?: string | null;
  labels?: string[] | null;
  states?: string[] | null;
  orderBy?: { field: string; direction: string } | null;
}

function list(view: Act, scope: "issues" | "pull_requests", filter: Filter): Json {
  const { headRefName, baseRefName, states, orderBy } = filter;
  const labels = filter.labels?.map((name) => view.repo.labels.get(name.toLowerCase()));
  const issues = readable(view, scope).repo.issues.filter(
    (issue) =>
      isPullRequest(issue) === (scope === "pull_requests") &&
      (!states || states.includes(stateOf(issue))) &&
      (!labels || issue.labels.some((label) => labels.includes(label))) &&
      (!headRefName || issue.pull?.head === headRefName) &&
      (!baseRefName || issue.pull?.base === baseRefName),
  );
  if (orderBy?.field === "UPDATED_AT") issues.sort((a, b) => a.updatedAt - b.updatedAt);
  if (orderBy?.direction === "DESC") issues.reverse();
  return connection(issues, filter, (issue) => issueNode(view, issue));
}

export function repositoryNode(view: Act): Json {
  const { repo } = view;
  const byNumber =
    (what: string, fits: (issue: Issue) => boolean) =>
    ({ number }: { number: number }): Json => {
      const issue = repo.issues[number - 1];
      if (issue && fits(issue)) return issueNode(view, issue);
      throw failure("NOT_FOUND", `Could not resolve to ${what} with the number of ${number}.`);
    };
  return {
    __typename: "Repository",
    id: nodeId("R", repo.id),
    databaseId: repo.id,
    name: repo.name,
    nameWithOwner: repo.fullName,
    url: webUrl(view),
    isPrivate: repo.visibility !== "public",
    visibility: repo.visibility.toUpperCase(),
    isFork: repo.parent !== undefined,
    isArchived: false,
    deleteBranchOnMerge: repo.deletesBranchOnMerge,
    mergeCommitAllowed: repo.mergeMethods.includes("merge"),
    squashMergeAllowed: repo.mergeMethods.includes("squash"),
    rebaseMergeAllowed: repo.mergeMethods.includes("rebase"),
    defaultBranchRef: () => refNode(view, `refs/heads/${repo.defaultBranch}`),
    ref: (args: { qualifiedName: string }) => refNode(view, args.qualifiedName),
    object: ({ oid, expression }: { oid?: string; expression?: string }) =>
      expression ? expressionNode(view, expression) : objectNode(view, oid),
    mergeQueue: ({ branch }: { branch?: string | null }) => queueNode(view, branch ?? repo.defaultBranch),
    label: ({ name }: { name: string }) => {
      const label = readable(view, "issues").repo.labels.get(name.toLowerCase());
      return label && labelNode(label);
    },
    issue: byNumber("an Issue", (issue) => !issue.pull),
    pullRequest: byNumber("a PullRequest", isPullRequest),
    issueOrPullRequest: byNumber("an issue or pull request", () => true),
    issues: (filter: Filter) => list(view, "issues", filter),
    pullRequests: (filter: Filter) => list(view, "pull_requests", filter),
  };
}
