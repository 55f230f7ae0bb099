import type { Comment, Integration, Issue, IssueEvent, Label, Post, Reaction } from "../model/records.ts";
import {
  apiUrl,
  appJson,
  associationOf,
  type Json,
  links,
  nodeId,
  type Place,
  timestamp,
  userJson,
  webUrl,
} from "./accounts.ts";
import { repositoryJson } from "./repositories.ts";

export const REACTIONS = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"] as const;

export function labelJson(place: Place, label: Label): Json {
  const url = `${apiUrl(place)}/labels/${encodeURIComponent(label.name)}`;
  return { ...label, node_id: nodeId("LA", label.id), url, default: false, archived_at: null, archived_by: null };
}

export function reactionJson({ world }: Place, { id, content, user, createdAt }: Reaction): Json {
  return { id, node_id: nodeId("REA", id), content, user: userJson(world, user), created_at: timestamp(createdAt) };
}

/** The App behind a post. GitHub's webhook schemas do not allow its two newest events in this list. */
function viaJson({ world }: Place, app: Integration): Json {
  return {
    ...appJson(world, app),
    events: app.events.filter((it) => !["sub_issues", "issue_dependencies", "merge_group"].includes(it)),
  };
}

export function postJson(place: Place, post: Post, url: string): Json {
  const { world } = place;
  const counts = REACTIONS.map((name) => [name, post.reactions.filter((it) => it.content === name).length]);
  return {
    id: post.id,
    url,
    user: userJson(world, post.author),
    author_association: associationOf(place, post.author),
    performed_via_github_app: post.via ? viaJson(place, post.via) : null,
    created_at: timestamp(post.createdAt),
    updated_at: timestamp(post.updatedAt),
    reactions: { url: `${url}/reactions`, total_count: post.reactions.length, ...Object.fromEntries(counts) },
  };
}

export function issueWebUrl(place: Place, issue: Issue): string {
  return `${webUrl(place)}/${issue.pull ? "pull" : "issues"}/${issue.number}`;
}

export function issueNodeId(issue: Issue): string {
  return nodeId(issue.pull ? "PR" : "I", issue.id);
}

/** The fields that an issue and a pull request share. */
export function threadJson(place: Place, issue: Issue): Json {
  return {
    node_id: issueNodeId(issue),
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.closed ? "closed" : "open",
    closed_at: timestamp(issue.closed?.at),
    labels: issue.labels.map((label) => labelJson(place, label)),
    html_url: issueWebUrl(place, issue),
    comments_url: `${apiUrl(place)}/issues/${issue.number}/comments`,
    locked: false,
    active_lock_reason: null,
    assignee: null,
    assignees: [],
    milestone: null,
  };
}

function linksJson({ world }: Place, issue: Issue): Json {
  const { sub_issue: children, parent_issue: parents, blocked_by: blockers, blocking } = issue.links;
  const open = (issues: Issue[]): number => issues.filter((it) => !it.closed).length;
  const [total, completed, parent] = [children.length, children.length - open(children), parents[0]];
  return {
    parent_issue_url: parent && `${apiUrl({ world, repo: parent.repo })}/issues/${parent.number}`,
    sub_issues_summary: { total, completed, percent_completed: Math.floor((100 * completed) / (total || 1)) },
    issue_dependencies_summary: {
      blocked_by: open(blockers),
      blocking: open(blocking),
      total_blocked_by: blockers.length,
      total_blocking: blocking.length,
    },
  };
}

export function issueJson(place: Place, issue: Issue): Json {
  const url = `${apiUrl(place)}/issues/${issue.number}`;
  const page = issueWebUrl(place, issue);
  return {
    ...threadJson(place, issue),
    ...postJson(place, issue, url),
    state_reason: issue.stateReason,
    closed_by: issue.closed ? userJson(place.world, issue.closed.by) : null,
    comments: issue.comments.length,
    repository_url: apiUrl(place),
    ...links(url, { labels: "labels{/name}", events: "events", timeline: "timeline" }),
    ...(!issue.pull && linksJson(place, issue)),
    ...(issue.pull && {
      draft: issue.pull.isDraft,
      pull_request: {
        url: `${apiUrl(place)}/pulls/${issue.number}`,
        html_url: page,
        diff_url: `${page}.diff`,
        patch_url: `${page}.patch`,
        merged_at: timestamp(issue.pull.merged?.at),
      },
    }),
  };
}

export function commentJson(place: Place, comment: Comment): Json {
  return {
    ...postJson(place, comment, `${apiUrl(place)}/issues/comments/${comment.id}`),
    node_id: nodeId("IC", comment.id),
    body: comment.body,
    html_url: `${issueWebUrl(place, comment.issue)}#issuecomment-${comment.id}`,
    issue_url: `${apiUrl(place)}/issues/${comment.issue.number}`,
  };
}

function referenceJson({ world }: Place, { number, title, closed, stateReason, repo }: Issue): Json {
  const repository = repositoryJson({ world, repo });
  return { number, title, state: closed ? "closed" : "open", state_reason: stateReason, repository, issue_type: null };
}

export function issueEventJson(place: Place, { id, event, actor, createdAt, label, rename, link }: IssueEvent): Json {
  return {
    id,
    node_id: nodeId("E", id),
    url: `${apiUrl(place)}/issues/events/${id}`,
    event,
    actor: userJson(place.world, actor),
    created_at: timestamp(createdAt),
    commit_id: null,
    commit_url: null,
    performed_via_github_app: null,
    label: label && { name: label.name, color: label.color },
    rename,
    ...(link && { [link.relation]: referenceJson(place, link.other) }),
  };
}
