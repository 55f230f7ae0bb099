// The gate on pull requests that are no quest's.
import { Octokit } from "@octokit/rest";
import { describe, expect, test } from "vitest";
import { GATE } from "../../core/names.ts";
import { addMergeQueue } from "../support/merge-queue.ts";
import { onlyWithServer } from "../support/modes.ts";
import { puppet } from "../support/puppet.ts";
import { at, held, type Story, story } from "../support/story.ts";

const PULL = { ...at, pull_number: 1 };
const APPROVAL = { verdict: "approve", summary: "Safe." };
const client = (it: Story, auth: string) => new Octokit({ baseUrl: it.github.apiUrl, auth });

async function proposed(it: Story, branch = "mine", path = "a.txt") {
  await it.branch(branch);
  await it.commit(branch, path, "one\ntwo\n");
  return (await it.openPull(branch)).number;
}

async function gateRun(it: Story, ref: string) {
  await it.hubSettles();
  const { data } = await it.as("writer").checks.listForRef({ ...at, ref, check_name: GATE, app_id: it.github.app.id });
  return data.check_runs.toSorted((a, b) => a.id - b.id).at(-1)!;
}

async function judge(it: Story, verdict: object, number = 1) {
  const worker = await puppet(it, number);
  const { duty } = worker;
  await worker.finish(verdict);
  await it.hubSettles();
  return duty;
}

test("findings are one review with comments and annotations, keep their identity, and are resolved and withdrawn once fixed", async () => {
  const it = await held();
  await proposed(it);
  const finding = (line: number, message: string, more = {}) => ({
    path: "a.txt",
    line,
    severity: "high",
    message,
    ...more,
  });
  // A severe finding blocks, whatever the verdict says.
  await judge(it, {
    ...APPROVAL,
    findings: [finding(1, "Injection"), finding(2, "Leak"), finding(9, "Elsewhere", { path: "README.md" })],
  });
  const first = await it.tip("mine");
  const { checks, pulls } = it.as("writer");
  const gate = await gateRun(it, first);
  expect([gate.conclusion, (await checks.listAnnotations({ ...at, check_run_id: gate.id })).data.length]).toEqual([
    "failure",
    3,
  ]);
  expect(await it.reviews(1)).toMatchObject([
    { state: "CHANGES_REQUESTED", body: expect.stringContaining("Elsewhere") },
  ]);

  await it.commit("mine", "a.txt", "zero\none\ntwo\n");
  const second = await puppet(it);
  expect(second.duty).toMatchObject({
    since: first,
    feedback: { findings: [{ message: "Injection" }, { message: "Leak" }, {}] },
  });
  await second.finish({
    verdict: "request_changes",
    summary: "One left.",
    findings: [finding(3, "Still leaks", { id: second.duty.feedback.findings[1].id })],
  });
  await it.hubSettles();
  const resolved = async () => {
    const query = `{ repository(owner: "acme", name: "app") { pullRequest(number: 1) { reviewThreads(first: 9) { nodes { isResolved } } } } }`;
    return JSON.stringify(await client(it, it.github.tokens.writer).graphql(query)).match(/true|false/g);
  };
  expect([(await pulls.listReviewComments(PULL)).data.length, await resolved()]).toEqual([2, ["true", "false"]]);

  await it.commit("mine", "a.txt", "safe\n");
  await judge(it, APPROVAL);
  expect([(await it.reviews(1)).map(({ state }) => state), await resolved()]).toEqual([
    ["DISMISSED", "DISMISSED", "COMMENTED"],
    ["true", "true"],
  ]);
  expect(await it.merge(1)).toBe(200);
});

test("a push during a review cancels it, rapid pushes cost one more, and the reviews of one pull request have a budget", async () => {
  const it = await held({ config: { gate: { quiet_seconds: 1, budget: { agent_runs: 2 } } } });
  await proposed(it);
  const overtaken = await puppet(it);
  for (const text of ["a", "b", "c"]) await it.commit("mine", "a.txt", text);
  await it.hubSettles();
  expect([await overtaken.finish(APPROVAL), (await it.gate(1))!.state]).toEqual([undefined, "in_progress"]);
  expect((await judge(it, APPROVAL)).commit).toBe(await it.tip("mine"));
  expect(it.github.jobs().map(({ conclusion }) => conclusion)[0]).toBe("cancelled");
  await it.commit("mine", "a.txt", "d");
  await it.hubSettles();
  expect([it.github.jobs().length, await it.gate(1)]).toMatchObject([
    2,
    { state: "failure", title: "The budget is used up" },
  ]);
});

test("`gate.require` adds an approver for given paths, and a rename counts under both names", async () => {
  const files = {
    "db/schema.sql": "create table a;\n",
    ".github/questline/agents/dba.yml": "objective: Data.\npermissions: {can_approve: true}\n",
  };
  const it = await held({ files, config: { gate: { require: [{ agent: "DBA", paths: ["db"] }] } } });
  await proposed(it);
  await judge(it, APPROVAL);
  expect((await it.gate(1))!.state).toBe("success");

  await it.branch("move");
  await it.commit("move", "old/schema.sql", files["db/schema.sql"]);
  const sha = await it.readGit("rev-parse", "main:db/schema.sql");
  await it.as("writer").repos.deleteFile({ ...at, branch: "move", path: "db/schema.sql", sha, message: "Move it" });
  await it.openPull("move");
  const worker = await puppet(it, 2);
  expect(await worker.finish(APPROVAL)).toMatchObject({ agent: { name: "dba" } });
  await it.hubSettles();
  expect((await it.gate(2))!.state).toBe("in_progress");
  await worker.finish(APPROVAL);
  await it.hubSettles();
  expect((await it.gate(2))!.state).toBe("success");
});

test("a leaked secret and a vulnerable dependency block, though the agent approves", async () => {
  const it = await story();
  const vulnerabilities = [
    {
      severity: "critical",
      advisory_ghsa_id: "GHSA-1",
      advisory_summary: "Runs code",
      advisory_url: "https://example.com",
    },
  ];
  const change = {
    manifest: "package.json",
    ecosystem: "npm",
    name: "left-pad",
    version: "1.0.0",
    package_url: null,
    license: null,
    source_repository_url: null,
  };
  it.github.setDependencyChanges("acme/app", [{ ...change, change_type: "added", scope: "runtime", vulnerabilities }]);
  await it.branch("mine");
  await it.commit("mine", "env.txt", `token = ${["ghp", "a1B2".repeat(9)].join("_")}\n`);
  await it.openPull("mine");
  await it.settle();
  expect(await it.gate(1)).toMatchObject({
    state: "failure",
    summary: expect.stringMatching(/left-pad[^]*GHSA-1[^]*env\.txt:1/),
  });
  expect(it.runs("security")[0]!.prompt).toContain("left-pad 1.0.0");
});

test("`/quest fix` hands the findings to dev, whose fix reaches the person's branch once security approves it", async () => {
  const it = await story({
    script: {
      security: (agent) =>
        agent.fs.existsSync("security-1.txt")
          ? agent.approve()
          : agent.reject("No.", [{ severity: "high", message: "Unchecked input" }]),
    },
  });
  await proposed(it);
  await it.settle();
  const theirs = await it.tip("mine");
  await it.comment("/quest fix", 1);
  await it.settle();
  expect(it.runs("implement")[0]!.prompt).toContain("Unchecked input");
  expect([await it.readGit("rev-parse", "mine^"), (await it.pull(1)).body, await it.refs("questline/")]).toEqual([
    theirs,
    null,
    [],
  ]);
  expect([(await it.reviews(1)).map(({ state }) => state), (await it.ledger()).quest]).toEqual([
    ["DISMISSED", "COMMENTED"],
    null,
  ]);
  expect([await it.status(), await it.merge(1)]).toEqual([expect.stringContaining("Fixed"), 200]);
});

test("a fork is reviewed only on request, from its pull ref, and is never pushed to; a trusted bot needs no request", async () => {
  onlyWithServer("buttons");
  const it = await story({
    script: { security: (agent) => (agent.fs.existsSync("fork.txt") ? agent.reject("No.") : agent.approve()) },
  });
  const stranger = client(it, it.github.addUser("stranger", "none")).rest;
  await stranger.repos.createFork(at);
  await stranger.repos.createOrUpdateFileContents({
    owner: "stranger",
    repo: "app",
    path: "fork.txt",
    message: "Add",
    content: btoa("x"),
  });
  const { data: pull } = await stranger.pulls.create({
    ...at,
    title: "From afar",
    head: "stranger:main",
    base: "main",
  });
  for (const bot of ["dependabot", "other"]) {
    await it.branch(bot);
    await it.commit(bot, `${bot}.txt`, "x");
    await client(it, it.github.addUser(`${bot}[bot]`, "write", "Bot")).rest.pulls.create({
      ...at,
      title: "Bump",
      head: bot,
      base: "main",
    });
  }
  await it.settle();
  expect([
    it.github.stats().jobs,
    ...(await Promise.all([1, 2, 3].map((number) => it.gate(number)))).map((gate) => gate!.state),
  ]).toEqual([1, "action_required", "success", "action_required"]);

  it.github.pressButton("acme/app", (await gateRun(it, pull.head.sha)).id, "review", "writer");
  await it.settle();
  await it.comment("/quest fix", 1);
  await it.settle();
  expect([(await it.gate(1))!.state, it.runs("implement"), await it.comments(1)]).toEqual([
    "failure",
    [],
    [expect.stringContaining("never pushes to a fork")],
  ]);
});

describe("no approval, no merge", () => {
  test("`/quest override` is for admins, holds for one commit, and stays on the record", async () => {
    const it = await held();
    await proposed(it);
    await judge(it, { verdict: "request_changes", summary: "No." });
    await it.comment("/quest override Urgent", 1);
    await it.comment("/quest override", 1, "admin");
    await it.hubSettles();
    expect((await it.gate(1))!.state).toBe("failure");
    await it.comment("/quest override The outage is worse.", 1, "admin");
    await it.hubSettles();
    expect([await it.gate(1), (await it.reviews(1))[0]!.state]).toMatchObject([
      { state: "success", title: "Overridden by admin" },
      "DISMISSED",
    ]);
    expect((await it.comments(1)).at(-1)).toMatch(/admin.*overrode.*The outage is worse/);

    await it.commit("mine", "b.txt", "b");
    await it.hubSettles();
    expect([(await it.gate(1))!.state, (await it.ledger()).overrides.length]).toEqual(["in_progress", 1]);
    // The hub hears of this one only after a further push.
    it.github.faults.webhooks(() => "hold");
    await it.comment("/quest override This one too.", 1, "admin");
    await it.commit("mine", "c.txt", "c");
    it.github.faults.webhooks();
    await it.github.faults.releaseHeld();
    await it.hubSettles();
    expect([(await it.gate(1))!.state, (await it.comments(1)).at(-1)]).toEqual([
      "in_progress",
      expect.stringContaining("head has changed"),
    ]);
  });

  test("a re-run tries again where there is no verdict, and does not shop for another; someone else's check is ignored", async () => {
    const it = await held();
    await proposed(it);
    const head = await it.tip("mine");
    await (await puppet(it)).fail("sandbox");
    await it.github.ci("acme/app", head, { name: GATE, conclusion: "success", app: "forger" });
    expect([(await gateRun(it, head)).conclusion, await it.merge(1)]).toEqual(["failure", 405]);
    it.github.rerunCheck("acme/app", (await gateRun(it, head)).id, "writer");
    await judge(it, { verdict: "request_changes", summary: "No." });
    it.github.rerunCheck("acme/app", (await gateRun(it, head)).id, "writer");
    expect([(await gateRun(it, head)).conclusion, it.github.jobs().length]).toEqual(["failure", 2]);
  });

  test("a merge queue's commit inherits from its pull requests, also when its webhook is lost", async () => {
    const it = await held();
    await addMergeQueue(it);
    const enqueue = async (number: number) => {
      const query =
        "mutation($id: ID!) { enqueuePullRequest(input: {pullRequestId: $id}) { mergeQueueEntry { position } } }";
      await client(it, it.github.tokens.writer).graphql(query, { id: (await it.pull(number)).node_id });
      await it.hubSettles();
    };
    for (const name of ["a", "b", "c"]) await judge(it, APPROVAL, await proposed(it, name, `${name}.txt`));
    await enqueue(1);
    expect((await it.pull(1)).merged).toBe(true);
    it.github.faults.webhooks(() => "drop");
    await enqueue(2);
    await it.hub.sweep();
    await it.hubSettles();
    expect((await it.pull(2)).merged).toBe(true);

    // Its approval is no longer enough by the time that its turn comes.
    await it.configure({ gate: { require: ["lead"] } });
    await enqueue(3);
    await it.hub.sweep();
    await it.hubSettles();
    expect((await it.pull(3)).merged).toBe(false);
  });
});

test("no approval, no merge: a writer who edits the ledger cannot move a verdict onto another commit", async () => {
  const it = await held();
  await proposed(it);
  const judged = await puppet(it);
  await it.hubSettles();
  it.github.faults.webhooks(() => "drop");
  const harmless = await it.tip("mine");
  const harmful = await it.commit("mine", "a.txt", "harm");
  await it.commit(
    "questline/ledger",
    "quests/0/1.json",
    JSON.stringify(await it.ledger()).replaceAll(harmless, harmful),
  );
  expect(await judged.finish(APPROVAL)).toMatchObject({
    commit: harmful,
    lastFailure: expect.stringContaining("another commit"),
  });
  await it.hubSettles();
  expect((await it.gate(1))!.state).toBe("in_progress");
});
