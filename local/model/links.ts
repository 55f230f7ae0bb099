import { checkIssueText, createIssue, type IssueText, record } from "./issues.ts";
import { labelsNamed } from "./labels.ts";
import { canWrite, forbidden, readableIssues } from "./access.ts";
import type { Issue, LinkChange, Relation, Repository } from "./records.ts";
import { found, invalid, Refusal } from "./refusal.ts";
import type { Act } from "./world.ts";

const MAX_SUB_ISSUES = 100;
const MAX_LEVELS = 8;
const MAX_DEPENDENCIES = 50;

export const OPPOSITE: Record<Relation, Relation> = {
  sub_issue: "parent_issue",
  parent_issue: "sub_issue",
  blocked_by: "blocking",
  blocking: "blocked_by",
};

/** The issue with this id (not number), in any repository that the actor can read. */
export function issueWithId({ world, actor }: Act, id: number): Issue {
  return found(readableIssues(actor, [found(world.issues.get(id))])[0]);
}

/** Changes both ends. GitHub does not promise that this moves `updated_at`, so here it does not. */
function change(act: Act, from: Issue, forward: Relation, to: Issue, how: LinkChange): void {
  const ends = [
    { issue: from, relation: forward, other: to },
    { issue: to, relation: OPPOSITE[forward], other: from },
  ];
  for (const { issue, relation, other } of ends) {
    const rest = issue.links[relation].filter((it) => it !== other);
    issue.links[relation] = how === "added" ? [...rest, other] : rest;
    record(act, issue, { event: `${relation}_${how}`, link: { relation, other } });
  }
  const name = forward === "sub_issue" ? "sub_issues" : "issue_dependencies";
  for (const end of ends) {
    const action = `${end.relation}_${how}` as const;
    act.world.emit("event", { name, action, repo: end.issue.repo, sender: act.actor.account, ...end });
  }
}

/** The issue itself, and all that following `relation` from it leads to. */
function reach(issue: Issue, relation: Relation): Set<Issue> {
  const reached = new Set([issue]);
  for (const next of reached) for (const other of next.links[relation]) reached.add(other);
  return reached;
}

function levelsOf(issue: Issue): number {
  return 1 + Math.max(0, ...issue.links.sub_issue.map(levelsOf));
}

function refuseIf(reasons: Record<string, unknown>): void {
  const reason = Object.keys(reasons).find((key) => reasons[key]);
  if (reason) throw invalid("Issue", reason);
}

function checkRoom(parent: Issue, repo: Repository, levels: number): void {
  refuseIf({
    "Parent may only be an issue": parent.pull,
    "Sub issue must have the same owner as the parent": repo.owner !== parent.repo.owner,
    [`Parent cannot have more than ${MAX_SUB_ISSUES} sub-issues`]: parent.links.sub_issue.length >= MAX_SUB_ISSUES,
    [`Sub-issues cannot be nested more than ${MAX_LEVELS} levels deep`]:
      reach(parent, "parent_issue").size + levels > MAX_LEVELS,
  });
}

export function addSubIssue(act: Act, parent: Issue, child: Issue, replacesParent = false): void {
  const [old] = child.links.parent_issue;
  refuseIf({
    "Sub issue may only be an issue": child.pull,
    "Issue may not contain duplicate sub-issues": old === parent,
    "Sub issue may only have one parent": old && !replacesParent,
    "Sub issue may not create a circular dependency": reach(parent, "parent_issue").has(child),
  });
  checkRoom(parent, child.repo, levelsOf(child));
  if (old) change(act, old, "sub_issue", child, "removed");
  change(act, parent, "sub_issue", child, "added");
}

export function addBlocker(act: Act, issue: Issue, blocker: Issue): void {
  refuseIf({
    "Target issue may only be an issue": issue.pull ?? blocker.pull,
    "Target issue has already been taken": issue.links.blocked_by.includes(blocker),
    "This dependency would create a cycle": reach(blocker, "blocked_by").has(issue),
    [`An issue cannot have more than ${MAX_DEPENDENCIES} dependencies of one kind`]:
      Math.max(issue.links.blocked_by.length, blocker.links.blocking.length) >= MAX_DEPENDENCIES,
  });
  change(act, issue, "blocked_by", blocker, "added");
}

export function unlink(act: Act, issue: Issue, relation: "sub_issue" | "blocked_by", other: Issue): void {
  if (!issue.links[relation].includes(other)) throw new Refusal(404, "The issues are not linked");
  change(act, issue, relation, other, "removed");
}

/** Opens an issue, or nothing when its parent cannot take it. Labels that the actor may not set are dropped. */
export function openIssue(act: Act, input: IssueText & { title: string; labels?: string[] }, parent?: Issue): Issue {
  const { actor, repo } = act;
  checkIssueText(input);
  if (parent) {
    if (!canWrite(actor, parent.repo, "issues", "triage")) throw forbidden(actor);
    checkRoom(parent, repo, 1);
  }
  const names = canWrite(actor, repo, "issues", "triage") ? input.labels : undefined;
  const issue = createIssue(act, input, labelsNamed(act, names ?? []));
  if (parent) change(act, parent, "sub_issue", issue, "added");
  return issue;
}
