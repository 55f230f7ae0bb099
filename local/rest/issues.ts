import { z } from "zod";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { userJson } from "../json/accounts.ts";
import { commentJson, issueEventJson, issueJson, labelJson } from "../json/issues.ts";
import { canWrite, scopeOf } from "../model/access.ts";
import { checkIssueText, closeIssue, editIssue, isPullRequest, reopenIssue } from "../model/issues.ts";
import { createLabel, deleteLabel, labelsNamed, removeLabel, setLabels } from "../model/labels.ts";
import { issueWithId, openIssue } from "../model/links.ts";
import { updatePull } from "../model/pulls.ts";
import type { Issue, Label, Post, Role } from "../model/records.ts";
import { found } from "../model/refusal.ts";
import type { Act } from "../model/world.ts";

const Names = z.array(z.union([z.string(), z.object({ name: z.string() }).transform((label) => label.name)]));
const LabelList = z.union([Names, z.object({ labels: Names }).transform((body) => body.labels)]);
const Title = z.union([z.string(), z.int().transform(String)]);
const NewIssue = z.object({ title: Title, body: z.string().nullish(), labels: Names.optional() });
const IssueChange = NewIssue.partial().extend({
  state: z.enum(["open", "closed"]).optional(),
  state_reason: z.enum(["completed", "not_planned", "duplicate", "reopened"]).nullish(),
});
const NewLabel = z.object({
  name: z.string(),
  color: z
    .string()
    .regex(/^[0-9a-f]{6}$/i)
    .optional(),
  description: z.string().optional(),
});

export function issueOf(call: Call): Issue {
  const issue = found(call.repo.issues[call.number("number") - 1]);
  call.read(scopeOf(issue));
  return issue;
}

/** People may change what they wrote themselves; changing what others wrote takes `role`. */
export function writeTo(call: Call, issue: Issue, post: Post, role: Role): Act {
  return call.write(scopeOf(issue), post.author === call.actor.account ? "read" : role);
}

export function hasWantedState(call: Call, issue: Issue): boolean {
  return ["all", issue.closed ? "closed" : "open"].includes(call.query("state") ?? "open");
}

export function inWantedOrder<T extends Post>(call: Call, posts: T[], defaultDirection: string): T[] {
  const key = call.query("sort") === "updated" ? "updatedAt" : "createdAt";
  const sorted = posts.toSorted((a, b) => a[key] - b[key] || a.id - b.id);
  return (call.query("direction") ?? defaultDirection) === "desc" ? sorted.reverse() : sorted;
}

function listIssues(call: Call): Promise<Reply> {
  const place = call.read("issues");
  const { since } = call;
  const names = call.query("labels")?.toLowerCase().split(",") ?? [];
  const labels = names.map((name) => place.repo.labels.get(name.trim()));
  const issues = place.repo.issues.filter(
    (issue) =>
      hasWantedState(call, issue) &&
      issue.updatedAt >= since &&
      call.wants("creator", issue.author.login) &&
      labels.every((label) => label && issue.labels.includes(label)),
  );
  return call.page(inWantedOrder(call, issues, "desc"), (issue) => issueJson(place, issue));
}

/** GitHub drops the labels of someone who may not set them, and says nothing. */
function permittedLabels(act: Act, scope: string, names: string[] | undefined): Label[] | undefined {
  return names && canWrite(act.actor, act.repo, scope, "triage") ? labelsNamed(act, names) : undefined;
}

async function updateIssue(call: Call): Promise<object> {
  const issue = issueOf(call);
  const input = call.body(IssueChange);
  const act = writeTo(call, issue, issue, input.title === undefined && input.body === undefined ? "triage" : "write");
  checkIssueText(input);
  const labels = permittedLabels(act, scopeOf(issue), input.labels);
  if (labels) setLabels(act, issue, labels);
  if (isPullRequest(issue)) await updatePull(act, issue, input);
  else {
    editIssue(act, issue, input);
    if (input.state === "closed") closeIssue(act, issue, input.state_reason ?? undefined);
    if (input.state === "open") reopenIssue(act, issue);
  }
  return issueJson(act, issue);
}

function relabel(call: Call, change: (act: Act, issue: Issue) => void): object {
  const issue = issueOf(call);
  const act = call.write(scopeOf(issue), "triage");
  change(act, issue);
  return issue.labels.map((label) => labelJson(act, label));
}

function labelOf(call: Call): Label {
  return found(call.read("issues").repo.labels.get(call.param("name").toLowerCase()), "Label does not exist");
}

export const issueRoutes: Routes = {
  "GET REPO/issues": listIssues,
  "POST REPO/issues": (call) => {
    const act = call.write("issues", "read");
    const input = call.body(NewIssue.extend({ parent_issue_id: z.int().optional() }));
    const parent = input.parent_issue_id === undefined ? undefined : issueWithId(act, input.parent_issue_id);
    return new Reply(201, issueJson(act, openIssue(act, input, parent)));
  },
  "GET REPO/issues/:number{\\d+}": (call) => issueJson(call, issueOf(call)),
  "PATCH REPO/issues/:number{\\d+}": updateIssue,
  "GET REPO/issues/:number/events": (call) => call.page(issueOf(call).events, (event) => issueEventJson(call, event)),
  "GET REPO/issues/:number/timeline": (call) => {
    const { events, comments } = issueOf(call);
    const items = [...events, ...comments].sort((a, b) => a.id - b.id);
    return call.page(items, (item) =>
      "event" in item
        ? issueEventJson(call, item)
        : { ...commentJson(call, item), event: "commented", actor: userJson(call.world, item.author) },
    );
  },
  "GET REPO/issues/:number/labels": (call) => call.page(issueOf(call).labels, (label) => labelJson(call, label)),
  "POST REPO/issues/:number/labels": (call) =>
    relabel(call, (act, issue) => setLabels(act, issue, [...issue.labels, ...labelsNamed(act, call.body(LabelList))])),
  "PUT REPO/issues/:number/labels": (call) =>
    relabel(call, (act, issue) => setLabels(act, issue, labelsNamed(act, call.body(LabelList)))),
  "DELETE REPO/issues/:number/labels": (call) => {
    relabel(call, (act, issue) => setLabels(act, issue, []));
    return new Reply(204);
  },
  "DELETE REPO/issues/:number/labels/:name{.+}": (call) =>
    relabel(call, (act, issue) => {
      const label = labelOf(call);
      removeLabel(
        act,
        issue,
        found(
          issue.labels.find((it) => it === label),
          "Label does not exist",
        ),
      );
    }),
  "GET REPO/labels": (call) =>
    call.page([...call.read("issues").repo.labels.values()], (label) => labelJson(call, label)),
  "POST REPO/labels": (call) => new Reply(201, labelJson(call, createLabel(call.write("issues"), call.body(NewLabel)))),
  "GET REPO/labels/:name{.+}": (call) => labelJson(call, labelOf(call)),
  "DELETE REPO/labels/:name{.+}": (call) => {
    deleteLabel(call.write("issues"), labelOf(call));
    return new Reply(204);
  },
};
