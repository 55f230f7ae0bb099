import { type Json, nodeId, webUrl } from "../json/accounts.ts";
import { issueNodeId } from "../json/issues.ts";
import { canWrite, forbidden, visible } from "../model/access.ts";
import { isPullRequest } from "../model/issues.ts";
import { setDraft } from "../model/pulls.ts";
import type { Actor, Issue } from "../model/records.ts";
import type { Act, World } from "../model/world.ts";
import { connection, failure, type Paging, readable } from "./connection.ts";
import { expressionNode, objectNode, refNode } from "./git-nodes.ts";
import { issueNode, stateOf } from "./issue-nodes.ts";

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

function repositoryNode(view: Act): Json {
  const { repo } = view;
  const byNumber =
    (what: string, fits: (issue: Issue) => boolean) =>
    ({ number }: { number: number }): Json => {
      const issue = repo.issues[number - 1];
      if (issue && fits(issue)) return issueNode(view, issue);
      throw failure("NOT_FOUND", `Could not resolve to ${what} with the number of ${number}.`);
    };
  return {
    id: nodeId("R", repo.id),
    databaseId: repo.id,
    name: repo.name,
    nameWithOwner: repo.fullName,
    url: webUrl(view),
    isPrivate: repo.visibility !== "public",
    visibility: repo.visibility.toUpperCase(),
    isArchived: false,
    defaultBranchRef: () => refNode(view, `refs/heads/${repo.defaultBranch}`),
    ref: (args: { qualifiedName: string }) => refNode(view, args.qualifiedName),
    object: ({ oid, expression }: { oid?: string; expression?: string }) =>
      expression ? expressionNode(view, expression) : objectNode(view, oid),
    issue: byNumber("an Issue", (issue) => !issue.pull),
    pullRequest: byNumber("a PullRequest", isPullRequest),
    issueOrPullRequest: byNumber("an issue or pull request", () => true),
    issues: (filter: Filter) => list(view, "issues", filter),
    pullRequests: (filter: Filter) => list(view, "pull_requests", filter),
  };
}

function changeDraft(world: World, actor: Actor, id: string, isDraft: boolean): Json {
  for (const repo of world.repositories.values()) {
    const issue = visible(actor, repo)
      ?.issues.filter(isPullRequest)
      .find((it) => issueNodeId(it) === id);
    if (!issue) continue;
    if (!canWrite(actor, repo, "pull_requests", issue.author === actor.account ? "read" : "write")) {
      throw failure("FORBIDDEN", forbidden(actor).message);
    }
    setDraft({ world, repo, actor }, issue, isDraft);
    return { pullRequest: issueNode({ world, repo, actor }, issue) };
  }
  throw failure("NOT_FOUND", `Could not resolve to a node with the global id of '${id}'`);
}

/** The root of queries and mutations. A field that is a function is resolved only when asked for. */
export function rootNode(world: World, actor: Actor): Json {
  type DraftChange = { input: { pullRequestId: string } };
  return {
    viewer: { login: actor.account.login, databaseId: actor.account.id },
    repository: ({ owner, name }: { owner: string; name: string }) => {
      const repo = visible(actor, world.repository(owner, name));
      if (!repo) throw failure("NOT_FOUND", `Could not resolve to a Repository with the name '${owner}/${name}'.`);
      return repositoryNode({ world, repo, actor });
    },
    markPullRequestReadyForReview: ({ input }: DraftChange) => changeDraft(world, actor, input.pullRequestId, false),
    convertPullRequestToDraft: ({ input }: DraftChange) => changeDraft(world, actor, input.pullRequestId, true),
  };
}
