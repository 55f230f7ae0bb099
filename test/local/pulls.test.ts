import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

function ruleset(rules, more = {}) {
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } };
  return { ...at, name: "rules", enforcement: "active", conditions, rules, ...more };
}

function gate(integration_id, strict = false) {
  const required_status_checks = [{ context: "gate", integration_id }];
  return {
    type: "required_status_checks",
    parameters: { required_status_checks, strict_required_status_checks_policy: strict },
  };
}

test("a required check blocks a merge until its own App's latest run passes on the head", async () => {
  const { github, app, admin, writer, as, openPull, push } = await standIn();
  await admin.repos.createRepoRuleset(ruleset([gate(github.app.id)]));
  const { pull, sha } = await openPull(writer, "topic", { a: "1" });
  const check = (client, head_sha, result) => client.checks.create({ ...at, name: "gate", head_sha, ...result });
  const state = async () => (await writer.pulls.get(pull)).data.mergeable_state;

  await writer.repos.createCommitStatus({ ...at, sha, context: "gate", state: "success" });
  await check(as(github.addUser("other", "write", "Bot")), sha, { conclusion: "success" });
  expect(await refusal(admin.pulls.merge(pull))).toMatch(/^405 [^]*"gate" is expected/);
  await check(app, sha, { conclusion: "success" });
  expect(await state()).toBe("clean");
  await check(app, sha, { status: "in_progress" });
  expect(await state()).toBe("blocked");
  await check(app, sha, { conclusion: "success" });

  const next = await push("topic", { b: "2" });
  expect(await refusal(writer.pulls.merge(pull))).toMatch(/^405/);
  await check(app, next, { conclusion: "neutral" });
  expect(await refusal(writer.pulls.merge({ ...pull, sha }))).toMatch(/^409/);
  expect((await writer.pulls.merge({ ...pull, sha: next })).data.merged).toBe(true);
});

test("a ruleset binds ref updates, file writes and git pushes alike, except for who may bypass it", async () => {
  const { github, app, admin, writer, commit, tip, clone } = await standIn();
  const more = {
    conditions: { ref_name: { include: ["refs/heads/state/*"], exclude: [] } },
    bypass_actors: [
      { actor_type: "Integration", actor_id: github.app.id },
      { actor_type: "RepositoryRole", actor_id: 5 },
    ],
  };
  const rules = [{ type: "creation" }, { type: "update" }, { type: "deletion" }];
  expect(await refusal(writer.repos.createRepoRuleset(ruleset(rules, more)))).toMatch(/^403/);
  const actions = { bypass_actors: [{ actor_type: "Integration", actor_id: 15368 }] };
  expect(await refusal(admin.repos.createRepoRuleset(ruleset(rules, actions)))).toMatch(/^422/);
  const { data } = await admin.repos.createRepoRuleset(ruleset(rules, more));
  expect((await app.repos.getBranchRules({ ...at, branch: "state/a" })).data).toMatchObject(rules);
  expect((await app.repos.getRepoRulesets(at)).data).toHaveLength(1);

  const create = async (client) => client.git.createRef({ ...at, ref: "refs/heads/state/a", sha: await tip() });
  const put = (client) =>
    client.repos.createOrUpdateFileContents({ ...at, branch: "state/a", path: "f", message: "m", content: "" });
  expect(await refusal(create(writer))).toMatch(/^422 Repository rule violations/);
  await create(app);
  const sha = await commit(writer, await tip(), { a: "1" });
  expect(await refusal(writer.git.updateRef({ ...at, ref: "heads/state/a", sha }))).toMatch(/^422 Repository rule/);
  expect(await refusal(put(writer))).toMatch(/^409 Repository rule/);
  const { git } = await clone(github.tokens.writer);
  await expect(git("push", "origin", ":state/a")).rejects.toThrow(/Cannot delete/);
  expect((await put(admin)).status).toBe(201);
  await admin.repos.updateRepoRuleset({ ...at, ruleset_id: data.id, name: "renamed" });
  expect((await admin.repos.getRepoRuleset({ ...at, ruleset_id: data.id })).data).toMatchObject({
    name: "renamed",
    rules,
  });
  await admin.repos.deleteRepoRuleset({ ...at, ruleset_id: data.id });
  await git("push", "origin", ":state/a");
});

test("a required approval must come from someone who can push, on the newest commit", async () => {
  const { app, admin, writer, reader, openPull, push } = await standIn();
  const parameters = {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: true,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  await admin.repos.createRepoRuleset(ruleset([{ type: "pull_request", parameters }]));
  expect(await refusal(push("main", { a: "1" }))).toMatch(/through a pull request/);
  const { pull } = await openPull(app, "topic", { a: "1" });
  await writer.pulls.createReview({ ...pull, event: "APPROVE" });
  await push("topic", { b: "1" });
  await reader.pulls.createReview({ ...pull, event: "APPROVE" });
  expect(await refusal(writer.pulls.merge(pull))).toMatch(/approving review is required/);
  await writer.pulls.createReview({ ...pull, event: "APPROVE" });
  expect((await writer.pulls.merge(pull)).status).toBe(200);
});

test.for([
  ["merge", 5],
  ["squash", 3],
  ["rebase", 4],
])("a %s keeps both sides' work and closes the issues that it names", async ([merge_method, commits]) => {
  const { writer, openPull, push, clone, github } = await standIn();
  for (const title of ["in body", "in commit", "in code"]) await writer.issues.create({ ...at, title });
  const { pull } = await openPull(
    writer,
    "topic",
    { "README.md": "ONE\ntwo\nthree\n" },
    { body: "Closes #1, not `fixes #3`" },
  );
  const head = await push("topic", { b: "b" }, "Add b\n\nFixes #2");
  await push("main", { "README.md": "one\ntwo\nTHREE\n" });
  expect((await writer.pulls.listCommits(pull)).data).toHaveLength(2);
  expect((await writer.repos.listPullRequestsAssociatedWithCommit({ ...at, commit_sha: head })).data).toHaveLength(1);
  const { data } = await writer.pulls.merge({ ...pull, merge_method });

  const { git } = await clone();
  expect([await git("show", "HEAD:README.md"), await git("show", "HEAD:b")]).toEqual(["ONE\ntwo\nTHREE", "b"]);
  expect(await git("rev-list", "--count", "HEAD")).toBe(String(commits));
  expect((await writer.issues.listForRepo(at)).data.map(({ title }) => title)).toEqual(["in code"]);
  const closings = github.deliveries().filter(({ event, action }) => event === "pull_request" && action === "closed");
  expect(closings).toMatchObject([{ payload: { pull_request: { merged: true, merge_commit_sha: data.sha } } }]);
});

test("a conflicting pull request cannot merge, and a duplicate or empty one cannot open", async () => {
  const { writer, reader, openPull, push, tip } = await standIn();
  const { pull } = await openPull(writer, "topic", { "README.md": "mine\n" });
  await push("main", { "README.md": "theirs\n" });
  expect((await writer.pulls.get(pull)).data).toMatchObject({ mergeable: false, mergeable_state: "dirty" });
  expect(await refusal(writer.pulls.merge(pull))).toMatch(/^405/);
  expect(await refusal(reader.pulls.merge(pull))).toMatch(/^403/);
  const open = (head) => writer.pulls.create({ ...at, title: "t", head, base: "main" });
  expect(await refusal(open("acme:topic"))).toMatch(/^422 .*already exists/);
  await writer.git.createRef({ ...at, ref: "refs/heads/same", sha: await tip() });
  expect(await refusal(open("same"))).toMatch(/^422 .*No commits between/);
  const count = async (head) => (await writer.pulls.list({ ...at, head })).data.length;
  expect([await count("acme:topic"), await count("acme:same"), await count("same")]).toEqual([1, 0, 1]);
});

test("an author can only comment, and only on lines of the diff", async () => {
  const { app, openPull } = await standIn();
  const { pull, sha } = await openPull(app, "topic", { "README.md": "one\n2\nthree\n" });
  const review = (more) => app.pulls.createReview({ ...pull, body: "b", commit_id: sha, event: "COMMENT", ...more });
  const on = (path, line) => ({ comments: [{ path, line, body: "here" }] });
  for (const event of ["APPROVE", "REQUEST_CHANGES"])
    expect(await refusal(review({ event }))).toMatch(/^422 .*your own pull/);
  expect(await refusal(review(on("README.md", 4)))).toMatch(/^422 .*Line could not be resolved/);
  expect(await refusal(review(on("other", 1)))).toMatch(/^422 .*Path could not be resolved/);
  await review(on("README.md", 2));
  expect((await app.pulls.listReviewComments(pull)).data).toMatchObject([{ line: 2, position: 3, body: "here" }]);

  const pending = await review({ event: undefined });
  expect(await refusal(review())).toMatch(/one pending review/);
  await app.pulls.submitReview({ ...pull, review_id: pending.data.id, event: "COMMENT" });
  expect((await app.pulls.listReviews(pull)).data.map(({ state }) => state)).toEqual(["COMMENTED", "COMMENTED"]);
});

test("a pull request follows git pushes, and closes with its branch", async () => {
  const { github, writer, openPull, clone, events, tip } = await standIn();
  const { pull, data } = await openPull(writer, "topic", { a: "1\n" }, { draft: true });
  const { git, path } = await clone(github.tokens.writer, "--branch", "topic");
  await writeFile(join(path, "a"), "2\n");
  await git("commit", "-am", "Two");
  await git("tag", "-am", "One", "v1");
  await git("push", "origin", "topic", "v1");
  expect(await git("ls-remote", "origin", "refs/pull/1/head")).toContain(await git("rev-parse", "HEAD"));
  await expect(git("push", "origin", "HEAD:refs/pull/9/head")).rejects.toThrow(/read-only/);
  expect((await writer.pulls.get({ ...pull, mediaType: { format: "diff" } })).data).toContain(
    "+++ b/a\n@@ -0,0 +1 @@\n+2\n",
  );
  expect((await writer.pulls.listFiles(pull)).data).toMatchObject([{ filename: "a", status: "added" }]);
  expect(await refusal(writer.pulls.merge(pull))).toMatch(/^405 .*draft/);

  const ready =
    "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }";
  await writer.graphql(ready, { id: data.node_id });
  await writer.git.createRef({ ...at, ref: "refs/heads/next", sha: await tip() });
  await writer.pulls.update({ ...pull, base: "next" });
  await writer.issues.addLabels({ ...at, issue_number: 1, labels: ["x"] });
  await writer.issues.createComment({ ...at, issue_number: 1, body: "hello" });
  await writer.pulls.update({ ...pull, state: "closed" });
  await writer.pulls.update({ ...pull, state: "open" });
  await git("push", "origin", ":topic");
  const actions = ["opened", "synchronize", "ready_for_review", "edited", "labeled", "closed", "reopened", "closed"];
  expect(events().filter((name) => name.startsWith("pull"))).toEqual(actions.map((action) => `pull_request.${action}`));
  expect(await refusal(writer.pulls.update({ ...pull, state: "open" }))).toMatch(/^422/);
});

test("only its own App changes a check run, within limits, and never reopens it", async () => {
  const { github, app, writer, as, tip } = await standIn({ malformed: [/PATCH .*check-runs.* request: .*more than/] });
  const create = { ...at, name: "build", head_sha: await tip() };
  expect(await refusal(writer.checks.create(create))).toMatch(/^403 You must authenticate via a GitHub App/);
  expect(await refusal(app.checks.create({ ...create, head_sha: "3".repeat(40) }))).toMatch(/^422 No commit found/);
  await app.checks.create(create);
  const run = { ...at, check_run_id: (await app.checks.create(create)).data.id };
  const note = { path: "README.md", start_line: 1, end_line: 1, annotation_level: "notice", message: "m" };
  const update = (output) =>
    app.checks.update({ ...run, conclusion: "failure", output: { title: "t", summary: "s", ...output } });
  expect(await refusal(update({ summary: "é".repeat(40_000) }))).toMatch(/^422/);
  expect(await refusal(update({ annotations: Array(51).fill(note) }))).toMatch(/^422/);
  await update({ annotations: [note] });
  await update({ annotations: [note] });
  expect((await app.checks.listAnnotations(run)).data).toHaveLength(2);
  expect(
    await refusal(as(github.addUser("other", "write", "Bot")).checks.update({ ...run, conclusion: "success" })),
  ).toMatch(/^403/);
  expect((await app.checks.update({ ...run, status: "in_progress" })).data).toMatchObject({
    status: "completed",
    conclusion: "failure",
  });
  const count = async (filter) =>
    (await app.checks.listForRef({ ...at, ref: "heads/main", ...filter })).data.total_count;
  expect([
    await count(),
    await count({ filter: "all" }),
    await count({ app_id: 1 }),
    await count({ check_name: "x" }),
  ]).toEqual([1, 2, 0, 0]);
});

test("the combined status takes the newest of each context", async () => {
  const { writer, tip } = await standIn();
  const combined = async () => (await writer.repos.getCombinedStatusForRef({ ...at, ref: "main" })).data.state;
  expect(await combined()).toBe("pending");
  for (const state of ["failure", "success"]) {
    await writer.repos.createCommitStatus({ ...at, sha: await tip(), context: "ci", state });
    expect(await combined()).toBe(state);
  }
  expect((await writer.repos.listCommitStatusesForRef({ ...at, ref: "main" })).data).toHaveLength(2);
});
