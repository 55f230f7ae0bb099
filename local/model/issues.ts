import type { Account, Issue, IssueEvent, Label, Post, Pull, PullRequest } from "./records.ts";
import { limitLength, requireText } from "./refusal.ts";
import type { Act } from "./world.ts";

export const MAX_BODY = 65_536;
const MAX_TITLE = 256;

export interface IssueText {
  title?: string;
  body?: string | null;
}

export function isPullRequest(issue: Issue): issue is PullRequest {
  return issue.pull !== undefined;
}

export function newPost({ world, actor }: Act): Post {
  const now = world.now();
  const { account: author, integration: via } = actor;
  return { id: world.nextId(), author, via, createdAt: now, updatedAt: now, reactions: [] };
}

/** Notes a change to an issue or pull request and sends its webhook. */
export function announce(
  act: Act,
  issue: Issue,
  action: string,
  more: { label?: Label; reviewer?: Account; details?: object } = {},
): void {
  const { world, repo, actor } = act;
  issue.updatedAt = world.now();
  const common = { repo, sender: actor.account, action, ...more };
  if (isPullRequest(issue)) world.emit("event", { name: "pull_request", issue, ...common });
  else world.emit("event", { name: "issues", issue, ...common });
}

export function record(act: Act, issue: Issue, event: Omit<IssueEvent, "id" | "actor" | "createdAt">): void {
  issue.events.push({ ...event, id: act.world.nextId(), actor: act.actor.account, createdAt: act.world.now() });
}

export function checkIssueText({ title, body }: IssueText): void {
  if (title !== undefined) requireText("Issue", "title", title, MAX_TITLE);
  limitLength("Issue", "body", body, MAX_BODY);
}

export function createIssue(act: Act, text: IssueText & { title: string }, labels: Label[], pull?: Pull): Issue {
  checkIssueText(text);
  const issue: Issue = {
    ...newPost(act),
    repo: act.repo,
    number: act.repo.issues.length + 1,
    title: text.title,
    body: text.body || null,
    stateReason: null,
    labels,
    comments: [],
    events: [],
    links: { sub_issue: [], parent_issue: [], blocked_by: [], blocking: [] },
    pull,
  };
  act.repo.issues.push(issue);
  act.world.issues.set(issue.id, issue);
  announce(act, issue, "opened");
  for (const label of labels) {
    record(act, issue, { event: "labeled", label });
    announce(act, issue, "labeled", { label });
  }
  return issue;
}

export function editIssue(act: Act, issue: Issue, { title, body }: IssueText, otherChanges: object = {}): void {
  checkIssueText({ title, body });
  const changes: Record<string, unknown> = { ...otherChanges };
  if (title !== undefined && title !== issue.title) {
    changes.title = { from: issue.title };
    record(act, issue, { event: "renamed", rename: { from: issue.title, to: title } });
    issue.title = title;
  }
  if (body !== undefined && (body || null) !== issue.body) {
    changes.body = { from: issue.body ?? "" };
    issue.body = body || null;
    issue.edit = { at: act.world.now(), by: act.actor.account };
  }
  if (Object.keys(changes).length > 0) announce(act, issue, "edited", { details: { changes } });
}

export function closeIssue(act: Act, issue: Issue, reason = "completed"): void {
  if (issue.closed) return;
  issue.closed = { at: act.world.now(), by: act.actor.account };
  issue.stateReason = issue.pull ? null : reason;
  record(act, issue, { event: "closed", stateReason: issue.stateReason });
  announce(act, issue, "closed");
}

export function reopenIssue(act: Act, issue: Issue): void {
  if (!issue.closed) return;
  issue.closed = undefined;
  issue.stateReason = issue.pull ? null : "reopened";
  record(act, issue, { event: "reopened" });
  announce(act, issue, "reopened");
}
