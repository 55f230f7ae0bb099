import { z } from "zod";
import { type Call, type Handler, Reply, type Routes } from "../http/call.ts";
import type { Json } from "../json/accounts.ts";
import { issueJson } from "../json/issues.ts";
import { readableIssues } from "../model/access.ts";
import { addBlocker, addSubIssue, issueWithId, unlink } from "../model/links.ts";
import type { Issue, Relation } from "../model/records.ts";
import { found } from "../model/refusal.ts";
import type { Act } from "../model/world.ts";
import { issueOf } from "./issues.ts";

const SubIssue = z.object({ sub_issue_id: z.int(), replace_parent: z.boolean().optional() });
const Blocker = z.object({ issue_id: z.int() });

function render({ world }: Call, issue: Issue): Json {
  return issueJson({ world, repo: issue.repo }, issue);
}

function linked(call: Call, relation: Relation): Issue[] {
  return readableIssues(call.caller, issueOf(call).links[relation]);
}

function list(relation: Relation): Handler {
  return (call) => call.page(linked(call, relation), (issue) => render(call, issue));
}

function relink(call: Call, otherId: number, change: (act: Act, issue: Issue, other: Issue) => void): Json {
  const act = call.write("issues", "triage");
  change(act, issueOf(call), issueWithId(act, otherId));
  return render(call, issueOf(call));
}

export const linkRoutes: Routes = {
  "GET REPO/issues/:number/parent": (call) =>
    render(call, found(linked(call, "parent_issue")[0], "No parent issue found")),
  "GET REPO/issues/:number/sub_issues": list("sub_issue"),
  "POST REPO/issues/:number/sub_issues": (call) => {
    const { sub_issue_id: id, replace_parent: replaces } = call.body(SubIssue);
    return new Reply(
      201,
      relink(call, id, (act, parent, child) => addSubIssue(act, parent, child, replaces)),
    );
  },
  "DELETE REPO/issues/:number/sub_issue": (call) =>
    relink(call, call.body(SubIssue).sub_issue_id, (act, parent, child) => unlink(act, parent, "sub_issue", child)),
  "GET REPO/issues/:number/dependencies/blocked_by": list("blocked_by"),
  "GET REPO/issues/:number/dependencies/blocking": list("blocking"),
  "POST REPO/issues/:number/dependencies/blocked_by": (call) =>
    new Reply(201, relink(call, call.body(Blocker).issue_id, addBlocker)),
  "DELETE REPO/issues/:number/dependencies/blocked_by/:id": (call) =>
    relink(call, call.number("id"), (act, issue, blocker) => unlink(act, issue, "blocked_by", blocker)),
};
