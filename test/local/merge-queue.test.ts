import { expect, test } from "vitest";
import { at, refusal, requireChecks, standIn, WATCHFUL_APP } from "./stand-in.ts";

const QUEUE = `{ repository(owner: "acme", name: "app") { mergeQueue(branch: "main") { entries(first: 10) {
  nodes { position state headCommit { oid } baseCommit { oid } pullRequest { number } } } } } }`;

async function withQueue(repository = {}) {
  const world = await standIn({ app: WATCHFUL_APP, repository });
  const { github, app, openPull } = world;
  await world.protect({ type: "merge_queue" }, requireChecks("test"));
  const report = (sha, conclusion) =>
    github.ci("acme/app", sha, { name: "test", conclusion }).then(() => github.idle());
  const enqueue = ({ node_id: id }) =>
    app.graphql(`mutation { enqueuePullRequest(input: { pullRequestId: "${id}" }) { mergeQueueEntry { position } } }`);
  const queued = async (head, files) => {
    const opened = await openPull(app, head, files);
    await report(opened.sha, "success");
    await enqueue(opened.data);
    return opened;
  };
  const entries = async () => (await app.graphql(QUEUE)).repository.mergeQueue.entries.nodes;
  const reasons = (event) => github.deliveries().flatMap((it) => (it.event === event && it.payload.reason) || []);
  return { ...world, report, enqueue, queued, entries, reasons };
}

test("queued pull requests stack, and merge in order once their groups' checks pass", async () => {
  const { github, app, tip, openPull, report, enqueue, queued, entries, reasons } = await withQueue();
  const base = await tip();
  const { pull } = await queued("one", { a: "" });
  await queued("two", { b: "" });
  await expect(enqueue((await openPull(app, "three", { c: "" })).data)).rejects.toThrow(/"test" is expected/);
  expect(await refusal(app.pulls.merge(pull))).toMatch(/^405 [^]*merge queue/);
  const [first, second] = await entries();
  expect(second).toMatchObject({ position: 2, state: "AWAITING_CHECKS", baseCommit: first.headCommit });
  expect(github.deliveries().find((it) => it.event === "merge_group").payload.merge_group).toMatchObject({
    head_ref: `refs/heads/gh-readonly-queue/main/pr-1-${base}`,
    head_sha: first.headCommit.oid,
  });
  await report(second.headCommit.oid, "success");
  expect(await tip()).toBe(base);
  await report(first.headCommit.oid, "success");
  expect([await tip(), await entries(), reasons("merge_group")]).toEqual([
    second.headCommit.oid,
    [],
    ["merged", "merged"],
  ]);
  expect((await app.pulls.get(pull)).data.merged).toBe(true);
  expect((await app.git.listMatchingRefs({ ...at, ref: "heads/gh-readonly-queue" })).data).toEqual([]);
});

test("a conflict, a failure or a push takes a pull request out, and those behind are rebuilt without it", async () => {
  const { github, tip, push, report, queued, entries, reasons } = await withQueue();
  await queued("one", { a: "1" });
  await queued("two", { b: "" });
  await queued("clash", { a: "2" });
  await report((await entries())[0].headCommit.oid, "failure");
  expect(await entries()).toMatchObject([
    { position: 1, pullRequest: { number: 2 }, baseCommit: { oid: await tip() } },
  ]);
  await push("two", { c: "" });
  await github.idle();
  expect(reasons("pull_request")).toEqual(["MERGE_CONFLICT", "CI_FAILURE", "MANUAL"]);
  expect(reasons("merge_group")).toEqual(["dequeued", "invalidated", "dequeued"]);
});

test("a workflow on merge_group takes a pull request through the queue", async () => {
  const ci =
    "{ on: merge_group, jobs: { test: { runs-on: ubuntu-24.04, steps: [{ uses: actions/checkout@v6 }, { run: cat a }] } } }";
  const { github, app, queued } = await withQueue({ files: { ".github/workflows/ci.yml": ci } });
  const { pull } = await queued("one", { a: "" });
  await github.idle();
  expect((await app.pulls.get(pull)).data.merged).toBe(true);
});
