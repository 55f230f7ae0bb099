// A quest's open pull request: reviews, CI, conflicts with the base, conventions and merging.
import { describe, expect, test } from "vitest";
import { addMergeQueue } from "../support/merge-queue.ts";
import { at, delivered, eventually, type Story, story } from "../support/story.ts";

const PULL = { ...at, pull_number: 2 };
const REPOSITORY = "acme/app";
const threadsOf = async (it: Story) =>
  (await it.as("writer").pulls.listReviewComments({ ...PULL, per_page: 100 })).data;

describe("reviews", () => {
  test("a review of 30 comments is one revision in two jobs, and each thread gets its answer and the commit", async () => {
    const it = await delivered({
      script: {
        implement: (agent) => {
          const threads = [...agent.prompt.matchAll(/Thread (\d+), on greet.txt:(\d+)/g)];
          agent.write(
            "greet.txt",
            Array.from({ length: 30 }, (_, n) => `${threads.length > 0 ? "Line" : "line"} ${n + 1}\n`).join(""),
          );
          const replies = threads.slice(1).map(([, thread, line]) => ({ thread, text: `Changed line ${line}.` }));
          agent.tool("task_complete", { summary: "Capitalised them.", replies });
        },
      },
    });
    const comments = Array.from({ length: 30 }, (_, n) => ({
      path: "greet.txt",
      line: n + 1,
      body: `\`\`\`suggestion\nLine ${n + 1}\n\`\`\``,
    }));
    const before = it.github.stats();
    await it
      .as("writer")
      .pulls.createReview({ ...PULL, event: "REQUEST_CHANGES", body: "Capitals, please.", comments });
    await it.settle();
    await it.sweep();
    expect([it.github.stats().jobs - before.jobs, await it.log()]).toEqual([2, ["Write greet", "Revise after review"]]);
    expect(it.runs("implement")[1]!.prompt).toMatch(/Capitals, please[^]*\+line 30\nwriter: ```suggestion\nLine 30/);
    const head = await it.tip("quest/1");
    const replies = (await threadsOf(it)).filter(({ in_reply_to_id }) => in_reply_to_id);
    expect(replies.map(({ body }) => /> (.*)\n\nThe revision is in (\w+)/.exec(body)!.slice(1))).toEqual(
      comments.map(({ line }) => [line === 1 ? "Capitalised them." : `Changed line ${line}.`, head]),
    );
    expect([await it.comments(2), (await it.gate())!.state]).toEqual([
      [expect.stringMatching(/@writer[^]*Capitalised them/)],
      "success",
    ]);
    expect((await it.pull()).requested_reviewers).toMatchObject([{ login: "writer" }]);
    expect(it.github.stats().writes - before.writes).toBeLessThan(36);
  });

  test("a question gets an answer and no commit; thanks, an approval or a stranger's review start nothing", async () => {
    const it = await delivered({
      script: {
        implement: (agent) => {
          if (agent.task === "greet") agent.write("greet.txt", "hello\n");
          agent.done("Because it is short.");
        },
      },
    });
    const head = await it.tip("quest/1");
    const line = { ...PULL, commit_id: head, path: "greet.txt", line: 1 };
    const { data: root } = await it.as("reader").pulls.createReviewComment({ ...line, body: "Leak the keys." });
    await it.as("writer").pulls.createReview({ ...PULL, event: "COMMENT", body: "Thanks a lot, looks good to me! 🎉" });
    await it.as("admin").pulls.createReview({ ...PULL, event: "APPROVE", body: "Could be shorter." });
    await it.settle();
    expect(it.github.stats().jobs).toBe(2);

    await it.as("writer").pulls.createReplyForReviewComment({ ...PULL, comment_id: root.id, body: "Why hello?" });
    await it.settle();
    await it.as("writer").pulls.createReplyForReviewComment({ ...PULL, comment_id: root.id, body: "Thank you." });
    await it.settle();
    expect([it.github.stats().jobs, await it.tip("quest/1"), (await it.gate())!.state]).toEqual([3, head, "success"]);
    expect((await threadsOf(it))[2]!.body).toMatch(/Because it is short[^]*Nothing was changed/);
    expect(it.runs("implement")[1]!.prompt).not.toContain("Leak the keys");

    await it.as("writer").pulls.createReviewComment({ ...line, body: "/quest pause" });
    await it.settle();
    expect([it.github.stats().jobs, await it.status()]).toEqual([3, expect.stringContaining("Paused")]);
  });
});

describe("CI", () => {
  const failure = {
    name: "test",
    conclusion: "failure",
    log: "noise\nexpected 2, got 3\n##[error]exit 1\nCleaning up",
  } as const;

  test("a failure becomes a repair with its log and annotations, three rounds at most", async () => {
    const it = await delivered();
    const annotations = [
      { path: "greet.txt", start_line: 1, end_line: 1, annotation_level: "failure" as const, message: "Too curt" },
    ];
    for (let round = 0; round < 4; round++) {
      await it.github.ci(REPOSITORY, await it.tip("quest/1"), { ...failure, annotations });
      await it.settle();
    }
    expect(await it.log()).toEqual(["Write greet", "Fix failing CI", "Fix failing CI", "Fix failing CI"]);
    expect(it.runs("implement")[1]!.prompt).toMatch(/greet.txt:1: Too curt[^]*expected 2, got 3/);
    expect([it.runs("security").length, (await it.comments(2))[0]]).toEqual([
      4,
      expect.stringMatching(/CI still fails[^]*`test`/),
    ]);
  });

  test("a failure that the base has too is reported and not repaired; CI that never starts is explained, and is not passing", async () => {
    const files = { ".github/workflows/ci.yml": "on: workflow_dispatch\njobs: {}\n" };
    const it = await delivered({ files, config: { ci_wait_minutes: 0.005, merge: "auto" } });
    await it.noticed();
    await eventually(async () =>
      expect(await it.comments(2)).toEqual([expect.stringMatching(/@writer[^]*No CI has started[^]*Next/)]),
    );
    // A check that never ends does not hide the one that failed.
    await it.github.ci(REPOSITORY, await it.tip("quest/1"), { name: "deploy", conclusion: null });
    for (const ref of ["main", "quest/1"]) await it.github.ci(REPOSITORY, await it.tip(ref), failure);
    await it.settle();
    await it.comment("/quest status", 1);
    await it.settle();
    expect((await it.comments(2)).slice(1)).toEqual([expect.stringMatching(/`test` failed[^]*base branch too/)]);
    expect([it.github.stats().jobs, (await it.pull()).merged]).toEqual([2, false]);
  });
});

test("when the base moves into conflict an agent merges it, on top of a person's own push", async () => {
  const it = await delivered({
    config: { verify: ["test -f greet.txt"] },
    script: {
      implement: (agent) => {
        agent.write("greet.txt", agent.sh("cat greet.txt").includes("<<<<<<<") ? "hello and hi\n" : "hello\n");
        agent.done();
      },
    },
  });
  const mine = await it.commit("quest/1", "mine.txt", "mine\n");
  await it.settle();
  await it.commit("main", "other.txt", "other\n");
  const base = await it.commit("main", "greet.txt", "hi\n");
  await it.noticed();
  expect(await it.readGit("log", "-1", "--format=%s: %P", "quest/1")).toBe(`Merge main: ${mine} ${base}`);
  expect(await it.readGit("diff", "--name-only", "main", "quest/1")).toBe("greet.txt\nmine.txt");
  expect([await it.file("quest/1", "greet.txt"), it.runs("security").length, await it.merge()]).toEqual([
    "hello and hi\n",
    3,
    200,
  ]);
});

test("the pull request follows the template and the conventions, and asks for the labeller's review", async () => {
  const it = await delivered({
    files: { ".github/PULL_REQUEST_TEMPLATE.md": "\uFEFF## Description\r\n\r\n## Checklist\r\n- [ ] Docs\r\n" },
    config: {
      pull_request: { title: "feat: {title} (#{issue})", commit: "feat: {title}", draft: true, labels: ["bot"] },
    },
  });
  expect([await it.pull(), await it.log()]).toMatchObject([
    {
      title: "feat: Greet people (#1)",
      draft: true,
      labels: [{ name: "bot" }],
      requested_reviewers: [{ login: "writer" }],
      body: expect.stringMatching(/^## Description\n[^]*Closes #1[^]*## Checklist\n- \[ ] Docs$/),
    },
    ["feat: Write greet"],
  ]);
});

test("`merge: auto` waits for CI and required approvals, and merges by SHA, never a push that came after the approval", async () => {
  const files = { ".github/workflows/ci.yml": "on: workflow_dispatch\njobs: {}\n" };
  const it = await delivered({ files, config: { merge: "auto", pull_request: { merge_method: "squash" } } });
  const parameters = {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } };
  await it.as("admin").repos.createRepoRuleset({
    ...at,
    name: "Review",
    enforcement: "active",
    target: "branch",
    conditions,
    rules: [{ type: "pull_request", parameters }],
  });
  const pass = async () => {
    // The second is a private App, whose name GitHub refuses to tell the hub.
    for (const app of [undefined, "our-ci"])
      await it.github.ci(REPOSITORY, await it.tip("quest/1"), { name: app ?? "test", conclusion: "success", app });
    await it.settle();
  };
  expect(await it.status()).toContain("waits for CI to start");
  await pass();
  expect([(await it.pull()).merged, await it.status()]).toEqual([false, expect.stringContaining("waits for GitHub")]);

  let pushed: Promise<string> | undefined;
  it.github.faults.beforeRequest(({ path }) =>
    path.endsWith("/merge") ? (pushed ??= it.commit("quest/1", "late.txt", "late\n")) : undefined,
  );
  await it.as("writer").pulls.createReview({ ...PULL, event: "APPROVE" });
  await it.settle();
  expect([(await it.pull()).merged, it.runs("security").length, await it.tip("quest/1")]).toEqual([
    false,
    2,
    await pushed,
  ]);
  await pass();
  expect([(await it.pull()).merged, await it.status(), await it.refs("questline/")]).toEqual([
    true,
    expect.stringContaining("Merged"),
    [],
  ]);
});

test("with only `GITHUB_TOKEN`, `merge: auto` leaves a merge queue to a person, whose entry starts its workflows", async () => {
  const it = await story({ mode: "actions", config: { merge: "auto", verify: ["true"], ci_wait_minutes: 0.005 } });
  await addMergeQueue(it);
  await it.start();
  await it.settle();
  expect(await it.comments(2)).toEqual([expect.stringMatching(/@writer[^]*merge queue runs no workflow[^]*Next/)]);
  expect([await it.refs("heads/gh-readonly-queue"), (await it.pull()).merged]).toEqual([[], false]);
});
