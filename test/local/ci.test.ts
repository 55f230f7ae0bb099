import { expect, test } from "vitest";
import { at, refusal, requireChecks, standIn, WATCHFUL_APP } from "./stand-in.ts";

const workflow = (on, steps = '[{ run: "true" }]') =>
  `{ on: ${on}, jobs: { test: { runs-on: ubuntu-24.04, steps: ${steps} } } }`;

const withWorkflows = (workflows, options = {}) => {
  const files = Object.fromEntries(
    Object.entries(workflows).map(([name, text]) => [`.github/workflows/${name}.yml`, text]),
  );
  return standIn({ app: WATCHFUL_APP, repository: { files }, ...options });
};

const contextsOf = async (client, sha) => {
  const { repository } = await client.graphql(`{ repository(owner: "acme", name: "app") { object(oid: "${sha}") {
    ... on Commit { statusCheckRollup { state contexts(first: 100) { nodes {
      ... on CheckRun { databaseId name status conclusion detailsUrl title summary checkSuite { app { databaseId slug } } }
      ... on StatusContext { context state description targetUrl } } } } } } } }`);
  return repository.object.statusCheckRollup?.contexts.nodes;
};

test("a pull request's CI runs on its merge with the base, and fails on its head with a log and annotations", async () => {
  const steps = `[{ uses: actions/checkout@v6 }, { run: "cat base head; sh check.sh" }]`;
  const { github, app, commit, tip, push, protect, events } = await withWorkflows({
    ci: workflow("pull_request", steps),
  });
  const failing = "echo '::error file=src/a%2Cb.js,line=3,title=Lint::No%0Agood'; exit 1";
  const sha = await commit(app, await tip(), { head: "from head\n", "check.sh": failing });
  await app.git.createRef({ ...at, ref: "refs/heads/topic", sha });
  await push("main", { base: "from base\n" });
  await protect(requireChecks("test"));
  await app.pulls.create({ ...at, title: "Topic", head: "topic", base: "main" });
  await github.idle();

  const [check, ...others] = await contextsOf(app, sha);
  expect([check, others]).toMatchObject([{ conclusion: "FAILURE", checkSuite: { app: { databaseId: 15368 } } }, []]);
  const log = await app.actions.downloadJobLogsForWorkflowRun({ ...at, job_id: check.databaseId });
  expect(log.data).toMatch(/Z from base\n.*Z from head\n/);
  expect((await app.checks.listAnnotations({ ...at, check_run_id: check.databaseId })).data).toMatchObject([
    { path: "src/a,b.js", start_line: 3, annotation_level: "failure", title: "Lint", message: "No\ngood" },
    { path: ".github", message: "Process completed with exit code 1." },
  ]);
  expect(events().slice(-3)).toEqual(["check_run.completed", "workflow_run.completed", "check_suite.completed"]);
  expect(await refusal(app.pulls.merge({ ...at, pull_number: 1 }))).toMatch(/"test" is failing/);
  await push("topic", { "check.sh": "true" });
  await github.idle();
  expect((await app.pulls.merge({ ...at, pull_number: 1 })).data.merged).toBe(true);
});

test("filters, [skip ci] and a conflict decide which workflows start", async () => {
  const { github, app, push, openPull } = await withWorkflows({
    branches: workflow("{ push: { branches: ['quest/**', '!quest/2'] } }"),
    docs: workflow("{ push: { paths: ['**.md'] } }"),
    tags: workflow("{ push: { tags: ['*'] } }"),
    pulls: workflow("{ pull_request: { branches: main } }"),
  });
  let seen = 0;
  const started = async () => {
    await github.idle();
    const titles = github
      .jobs()
      .slice(seen)
      .map((job) => /(\w+)\.yml/.exec(job.title)[1]);
    seen += titles.length;
    return titles;
  };
  await openPull(app, "quest/1", { a: "ours" });
  expect(await started()).toEqual(["branches", "pulls"]);
  await openPull(app, "quest/2", { "docs/b.md": "" }, { base: "quest/1" });
  expect(await started()).toEqual(["docs"]);
  await push("quest/1", { b: "" }, "Tidy [skip ci]");
  await push("main", { a: "theirs" });
  expect(await started()).toEqual([]);
  await push("quest/1", { c: "" });
  expect(await started()).toEqual(["branches"]);
});

test("a job that needs more than this runner has is skipped, and CI can be turned off", async () => {
  const workflows = { ci: workflow("push", "[{ uses: actions/setup-node@v6 }]") };
  const [on, off] = [await withWorkflows(workflows), await withWorkflows(workflows, { runCi: false })];
  for (const { github, push } of [on, off]) await push("main", { a: "" }).then(() => github.idle());
  expect(on.github.jobs()).toMatchObject([{ conclusion: "skipped", log: expect.stringContaining("setup-node") }]);
  expect(off.github.jobs()).toEqual([]);
});

test("a test reports CI without a runner: as a job, its re-run, another App or a status", async () => {
  const { github, app, writer, as, mint, tip, clock, events } = await standIn({
    app: WATCHFUL_APP,
    repository: { visibility: "private" },
  });
  const sha = await tip();
  expect(await contextsOf(app, sha)).toBeUndefined();
  const job_id = await github.ci("acme/app", sha, { name: "test", conclusion: null });
  const download = () => app.actions.downloadJobLogsForWorkflowRun({ ...at, job_id });
  expect(await refusal(download())).toMatch(/^404/);
  const failure = { name: "test", conclusion: "failure", log: "boom", annotations: [{ path: "a", message: "Bad" }] };
  expect(await github.ci("acme/app", sha, failure)).toBe(job_id);
  const { data, url } = await download();
  clock.ahead = 61_000;
  expect([data, (await fetch(url)).status]).toEqual([expect.stringMatching(/Z boom\n$/), 403]);
  expect((await app.checks.listAnnotations({ ...at, check_run_id: job_id })).data).toMatchObject([{ path: "a" }]);

  await github.ci("acme/app", sha, { name: "test", conclusion: "success" });
  await github.ci("acme/app", sha, { ...failure, app: "forger" });
  await writer.repos.createCommitStatus({ ...at, sha, context: "deploy", state: "pending" });
  await expect(contextsOf(app, sha)).rejects.toMatchObject({ errors: [{ type: "FORBIDDEN" }] });
  expect(await contextsOf(writer, sha)).toMatchObject([
    { conclusion: "SUCCESS", checkSuite: { app: { slug: "github-actions" } } },
    { conclusion: "FAILURE", checkSuite: { app: { slug: "forger" } } },
    { context: "deploy", state: "PENDING" },
  ]);
  expect([events().at(-1), github.stats().jobs]).toEqual(["status", 0]);
  const narrow = as(await mint({ permissions: { contents: "read", checks: "read" } }));
  await expect(contextsOf(narrow, sha)).rejects.toMatchObject({ errors: [{}, { type: "FORBIDDEN" }] });
});

test("only a writer presses a completed check's buttons, and only its own App hears", async () => {
  const { github, app, tip, events } = await standIn({ app: { ...WATCHFUL_APP, events: [] } });
  const fix = { label: "Fix", identifier: "fix", description: "Hand it to dev" };
  const create = async (actions) => app.checks.create({ ...at, name: "gate", head_sha: await tip(), actions });
  const { id } = (await create([fix])).data;
  expect(() => github.pressButton("acme/app", id, "fix", "writer")).toThrow(/until it completes/);
  await app.checks.update({ ...at, check_run_id: id, conclusion: "failure" });
  expect(() => github.pressButton("acme/app", id, "fix", "reader")).toThrow(/write access/);
  expect(() => github.pressButton("acme/app", id, "other", "writer")).toThrow(/It has: fix/);
  github.pressButton("acme/app", id, "fix", "writer");
  github.rerunCheck("acme/app", id, "writer");
  github.rerunSuite("acme/app", id, "admin");
  github.rerunCheck(
    "acme/app",
    await github.ci("acme/app", "main", { name: "gate", conclusion: "success", app: "other" }),
    "admin",
  );
  expect(events()).toEqual(["check_run.requested_action", "check_run.rerequested", "check_suite.rerequested"]);
  expect(github.deliveries()[0].payload).toMatchObject({
    requested_action: { identifier: "fix" },
    sender: { login: "writer" },
  });
});
