import { NO_SHA } from "../git/store.ts";
import type { GitHubEvent, Push, PushedCommit } from "../model/events.ts";
import { OPPOSITE } from "../model/links.ts";
import { NOT_COMPUTED } from "../model/merges.ts";
import type { Account, Issue, Relation } from "../model/records.ts";
import { threadsOf } from "../model/review-threads.ts";
import type { World } from "../model/world.ts";
import { apiUrl, type Json, nodeId, organizationJson, type Place, userJson, webUrl } from "./accounts.ts";
import { checkRunJson, checkSuiteJson, statusJson } from "./checks.ts";
import { commitJson, simpleCommitJson } from "./git.ts";
import { commentJson, issueJson, labelJson } from "./issues.ts";
import { pullJson, pullSummaryJson, reviewCommentJson, reviewJson } from "./pulls.ts";
import { repositoryJson } from "./repositories.ts";
import { runJson, workflowJson } from "./runs.ts";

function pushedCommitJson(place: Place, { commit, changes }: PushedCommit): Json {
  const paths = (kind: string): string[] => changes.filter((it) => it.change === kind).map((it) => it.path);
  return {
    ...simpleCommitJson(commit),
    distinct: true,
    url: `${webUrl(place)}/commit/${commit.sha}`,
    added: paths("added"),
    modified: paths("modified"),
    removed: paths("removed"),
  };
}

function pushJson(place: Place, { ref, before, after, isForced, commits, head }: Push, sender: Account): Json {
  return {
    ref,
    before,
    after,
    created: before === NO_SHA,
    deleted: after === NO_SHA,
    forced: isForced,
    base_ref: null,
    compare: `${webUrl(place)}/compare/${before.slice(0, 12)}...${after.slice(0, 12)}`,
    commits: commits.map((commit) => pushedCommitJson(place, commit)),
    head_commit: head ? pushedCommitJson(place, head) : null,
    pusher: { name: sender.login, email: null },
  };
}

const LINK_KEYS: Record<Relation, string> = {
  sub_issue: "sub_issue",
  parent_issue: "parent_issue",
  blocked_by: "blocking_issue",
  blocking: "blocked_issue",
};

function linkJson({ world }: Place, issue: Issue, relation: Relation, other: Issue): Json {
  const end = (key: string, it: Issue): Json => ({
    [`${key}_id`]: it.id,
    [key]: issueJson({ world, repo: it.repo }, it),
  });
  return {
    ...end(LINK_KEYS[OPPOSITE[relation]], issue),
    ...end(LINK_KEYS[relation], other),
    [`${LINK_KEYS[relation]}_repo`]: repositoryJson({ world, repo: other.repo }),
  };
}

function subjectJson(place: Place, event: GitHubEvent): Json {
  switch (event.name) {
    case "issues":
      return { issue: issueJson(place, event.issue) };
    case "sub_issues":
    case "issue_dependencies":
      return linkJson(place, event.issue, event.relation, event.other);
    case "issue_comment":
      return { issue: issueJson(place, event.comment.issue), comment: commentJson(place, event.comment) };
    case "pull_request":
      return { number: event.issue.number, pull_request: pullJson(place, event.issue, NOT_COMPUTED) };
    case "pull_request_review":
      return {
        pull_request: pullSummaryJson(place, event.issue),
        review: { ...reviewJson(place, event.issue, event.review), state: event.review.state.toLowerCase() },
      };
    case "pull_request_review_comment":
      return {
        pull_request: pullSummaryJson(place, event.comment.issue),
        comment: reviewCommentJson(place, event.comment),
      };
    case "pull_request_review_thread": {
      const comments = threadsOf(event.issue)
        .get(event.thread)
        ?.map((comment) => reviewCommentJson(place, comment));
      const thread = { node_id: nodeId("PRRT", event.thread.id), comments: comments ?? [] };
      return { pull_request: pullSummaryJson(place, event.issue), thread };
    }
    case "check_run":
      return { check_run: checkRunJson(place, event.checkRun) };
    case "check_suite":
      return { check_suite: checkSuiteJson(place, event.suite, event.action === "rerequested") };
    case "status": {
      const { commit, status } = event;
      const tip = { sha: commit.sha, url: `${apiUrl(place)}/commits/${commit.sha}` };
      const branches = [...place.repo.git.refs]
        .filter(([ref, sha]) => sha === commit.sha && ref.startsWith("refs/heads/"))
        .map(([ref]) => ({ name: ref.slice("refs/heads/".length), commit: tip, protected: false }));
      const about = { sha: commit.sha, name: place.repo.fullName, commit: commitJson(place, commit), branches };
      return { ...statusJson(place, commit.sha, status), ...about };
    }
    case "merge_group": {
      const { ref, base, baseSha, commit } = event.group;
      const head = { head_ref: ref, head_sha: commit.sha, head_commit: simpleCommitJson(commit) };
      return { merge_group: { ...head, base_ref: `refs/heads/${base}`, base_sha: baseSha } };
    }
    case "workflow_run":
      return { workflow_run: runJson(place, event.run), workflow: workflowJson(place, event.run.workflow) };
    case "push":
      return pushJson(place, event.push, event.sender);
  }
}

export function payloadJson(world: World, event: GitHubEvent): Json {
  const place = { world, repo: event.repo };
  return {
    ...("action" in event && { action: event.action }),
    ...subjectJson(place, event),
    ...("label" in event && event.label && { label: labelJson(place, event.label) }),
    ...("reviewer" in event && event.reviewer && { requested_reviewer: userJson(world, event.reviewer) }),
    ...("details" in event && event.details),
    repository: repositoryJson(place),
    organization: organizationJson(world, event.repo.owner),
    sender: userJson(world, event.sender),
    installation: { id: world.installationId, node_id: nodeId("IN", world.installationId) },
  };
}
