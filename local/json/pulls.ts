import type { Mergeability } from "../model/merges.ts";
import { openPulls } from "../model/pulls.ts";
import type { PullRequest, Repository, Review, ReviewComment } from "../model/records.ts";
import { atHead, reviewCommentsOf } from "../model/review-threads.ts";
import { apiUrl, associationOf, type Json, nodeId, type Place, timestamp, userJson } from "./accounts.ts";
import { issueWebUrl, postJson, threadJson } from "./issues.ts";
import { repositoryJson } from "./repositories.ts";

function pullUrl(place: Place, issue: PullRequest): string {
  return `${apiUrl(place)}/pulls/${issue.number}`;
}

function hrefs(urls: Record<string, string>): Json {
  return Object.fromEntries(Object.entries(urls).map(([name, href]) => [name, { href }]));
}

/** A pull request as lists show it. */
export function pullSummaryJson(place: Place, issue: PullRequest): Json {
  const { world, repo } = place;
  const { pull } = issue;
  const [url, html] = [pullUrl(place, issue), issueWebUrl(place, issue)];
  const end = (home: Repository, ref: string, sha: string): Json => ({
    label: `${home.owner.login}:${ref}`,
    ref,
    sha,
    user: userJson(world, home.owner),
    repo: repositoryJson({ world, repo: home }),
  });
  const related = {
    issue: `${apiUrl(place)}/issues/${issue.number}`,
    comments: `${apiUrl(place)}/issues/${issue.number}/comments`,
    commits: `${url}/commits`,
    review_comments: `${url}/comments`,
    review_comment: `${apiUrl(place)}/pulls/comments{/number}`,
    statuses: `${apiUrl(place)}/statuses/${pull.headSha}`,
  };
  return {
    id: pull.id,
    url,
    ...threadJson(place, issue),
    user: userJson(world, issue.author),
    author_association: associationOf(place, issue.author),
    created_at: timestamp(issue.createdAt),
    updated_at: timestamp(issue.updatedAt),
    merged_at: timestamp(pull.merged?.at),
    merge_commit_sha: pull.merged?.sha ?? null,
    draft: pull.isDraft,
    head: end(pull.headRepo, pull.head, pull.headSha),
    base: end(repo, pull.base, pull.baseSha),
    auto_merge: null,
    requested_reviewers: pull.requestedReviewers.map((account) => userJson(world, account)),
    requested_teams: [],
    diff_url: `${html}.diff`,
    patch_url: `${html}.patch`,
    ...Object.fromEntries(Object.entries(related).map(([name, href]) => [`${name}_url`, href])),
    _links: hrefs({ self: url, html, ...related }),
  };
}

export function pullJson(place: Place, issue: PullRequest, mergeability: Mergeability): Json {
  const { merged, size } = issue.pull;
  return {
    ...pullSummaryJson(place, issue),
    ...mergeability,
    merged: merged !== undefined,
    merged_by: merged ? userJson(place.world, merged.by) : null,
    maintainer_can_modify: false,
    comments: issue.comments.length,
    review_comments: reviewCommentsOf(issue).length,
    commits: size.commits,
    additions: size.additions,
    deletions: size.deletions,
    changed_files: size.files,
  };
}

/** The open pull requests with this head, as check runs and workflow runs name them: never those from forks. */
export function pullsAtJson(place: Place, sha: string): Json[] {
  const repo = { id: place.repo.id, name: place.repo.name, url: apiUrl(place) };
  return openPulls(place.repo)
    .filter(({ pull }) => pull.headSha === sha && pull.headRepo === place.repo)
    .map((issue) => ({
      id: issue.pull.id,
      number: issue.number,
      url: pullUrl(place, issue),
      head: { ref: issue.pull.head, sha, repo },
      base: { ref: issue.pull.base, sha: issue.pull.baseSha, repo },
    }));
}

function reviewPartJson(place: Place, issue: PullRequest, review: Review, html: string): Json {
  return {
    user: userJson(place.world, review.author),
    author_association: associationOf(place, review.author),
    commit_id: review.sha,
    html_url: html,
    pull_request_url: pullUrl(place, issue),
  };
}

export function reviewJson(place: Place, issue: PullRequest, review: Review): Json {
  const html = `${issueWebUrl(place, issue)}#pullrequestreview-${review.id}`;
  return {
    id: review.id,
    node_id: nodeId("PRR", review.id),
    body: review.body,
    state: review.state,
    submitted_at: review.state === "PENDING" ? undefined : timestamp(review.at),
    ...reviewPartJson(place, issue, review, html),
    _links: hrefs({ html, pull_request: pullUrl(place, issue) }),
  };
}

export function reviewCommentJson(place: Place, comment: ReviewComment): Json {
  const { issue, review, thread } = comment;
  const html = `${issueWebUrl(place, issue)}#discussion_r${comment.id}`;
  const url = `${apiUrl(place)}/pulls/comments/${comment.id}`;
  // REST puts a comment about a whole file on line 1.
  const { line = 1 } = thread;
  const isCurrent = thread.shift !== undefined;
  return {
    ...postJson(place, comment, url),
    ...reviewPartJson(place, issue, review, html),
    node_id: nodeId("PRRC", comment.id),
    pull_request_review_id: review.id,
    in_reply_to_id: comment.replyTo?.id,
    body: comment.body,
    path: thread.path,
    subject_type: thread.line === undefined ? "file" : "line",
    diff_hunk: thread.hunk,
    position: thread.position,
    original_position: thread.position,
    // GitHub sends null for an outdated comment, but its schema allows only a number or nothing.
    line: atHead(thread, line) ?? undefined,
    original_line: line,
    start_line: atHead(thread, thread.startLine),
    original_start_line: thread.startLine ?? null,
    side: thread.side,
    start_side: thread.startLine === undefined ? null : thread.side,
    commit_id: isCurrent ? issue.pull.headSha : thread.sha,
    original_commit_id: thread.sha,
    _links: hrefs({ self: url, html, pull_request: pullUrl(place, issue) }),
  };
}
