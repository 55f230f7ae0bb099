import { describe, expect, test } from "vitest";
import { LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";
import type { Script } from "../support/script.ts";
import { at, configText, delivered, story } from "../support/story.ts";

/** Security objects to the word "unsafe", and dev removes it when told to. */
const WARY: Script = {
  security: (agent) => {
    const path = agent.sh("grep -l unsafe *.txt").trim();
    if (!path) return agent.approve();
    return agent.reject("It is unsafe.", [
      { path, line: 1, severity: "high", message: "Remove this." },
      { path: "README.md", line: 1, severity: "low", message: "Outside the diff." },
    ]);
  },
  implement: (agent) => {
    if (agent.task === "greet") agent.write("greet.txt", agent.prompt.includes("Be risky") ? "unsafe\n" : "hello\n");
    else agent.write(agent.sh("grep -l unsafe *.txt").trim(), "fixed\n");
    agent.done();
  },
};

describe("no approval, no merge", () => {
  test("a later push makes the gate pending, and blocks the merge, until that commit is reviewed", async () => {
    const it = await delivered();
    it.github.faults.holdJobs();
    const pushed = await it.commit("quest/1", "mine.txt", "mine\n");
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "in_progress" });
    expect(await it.merge()).toBe(405);

    it.github.faults.releaseJobs();
    await it.settle();
    expect(it.runs("security")[1]!.prompt).toMatch(/\+mine/);
    expect((await it.reviews()).at(-1)).toMatchObject({ commit_id: pushed });
    expect(await it.merge()).toBe(200);
  });

  test("an approval that arrives after another push counts only for the commit that was read", async () => {
    const it = await delivered({ script: WARY, config: { max_rounds: 1, gate: { quiet_seconds: 0 } } });
    let pushed: Promise<string> | undefined;
    it.github.onJobLog((_, line) => {
      if (line.startsWith("Starting security")) pushed ??= it.commit("quest/1", "late.txt", "unsafe\n");
    });
    await it.commit("quest/1", "mine.txt", "mine\n");
    await it.settle();
    expect((await it.pull()).head.sha).toBe(await pushed);
    expect(await it.gate()).toMatchObject({ state: "failure", title: "Security found a problem" });
    expect(await it.merge()).toBe(405);
  });

  test.each<[string, Script["security"], number]>([
    ["errors at once", () => (console.log("boom"), process.exit(1)), 3],
    ["exits 0 with no verdict", () => console.log("I approve!"), 2],
  ])(
    "when the reviewing agent %s, there is no pull request, and it says that it could not review",
    async (_, security, runs) => {
      const it = await story({ script: { security } });
      await it.start();
      await it.settle();
      expect(await it.pulls()).toEqual([]);
      expect(it.runs("security")).toHaveLength(runs);
      const [, call] = await it.comments();
      expect(call).toContain("Security could not review this commit");
      expect(call).not.toMatch(/found a problem|asked for changes/);
      expect((await it.checks()).at(-1)).toMatchObject({
        conclusion: "failure",
        output: { title: "Security could not review this commit" },
      });
    },
  );

  test("a push that security cannot review has a red gate that says so, and a retry reviews it", async () => {
    const it = await delivered({
      script: {
        security: (agent) =>
          agent.fs.existsSync("mine.txt") ? (console.log("boom"), process.exit(1)) : agent.approve(),
      },
    });
    await it.commit("quest/1", "mine.txt", "mine\n");
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "failure", title: "Security could not review this commit" });
    expect(await it.merge()).toBe(405);

    it.github.faults.holdJobs();
    await it.comment("/quest retry", 2);
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "in_progress" });
  });

  test("a serious finding blocks, whatever the verdict says", async () => {
    const it = await story({
      config: { max_rounds: 1 },
      script: {
        security: (agent) =>
          agent.approve({ findings: [{ path: "greet.txt", line: 1, severity: "Critical", message: "Runs input." }] }),
      },
    });
    await it.start();
    await it.settle();
    expect(await it.pulls()).toEqual([]);
    expect(await it.status()).toMatch(/out of rounds[^]*critical[^]*Runs input/);
  });

  test("a second pull request or a new base gives the same commit another merge base, which needs its own review", async () => {
    const it = await story();
    await it.branch("old");
    await it.commit("main", "later.txt", "later\n");
    await it.start();
    await it.settle();
    it.github.faults.holdJobs();

    const second = await it.openPull("quest/1", { base: "old" });
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "in_progress", summary: expect.stringContaining("#3") });
    await it.as("writer").pulls.update({ ...at, pull_number: second.number, state: "closed" });
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "success" });

    await it.as("writer").pulls.update({ ...at, pull_number: 2, base: "old" });
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "in_progress" });
    it.github.faults.releaseJobs();
    await it.settle();
    expect(it.runs("security").at(-1)!.prompt).toContain("+later");
    expect(await it.gate()).toMatchObject({ state: "success" });
  });

  test("rewinding the base branch under an approved pull request makes its gate pending", async () => {
    const it = await story();
    const before = await it.tip("main");
    await it.commit("main", "later.txt", "later\n");
    await it.start();
    await it.settle();
    it.github.faults.holdJobs();
    await it.as("admin").git.updateRef({ ...at, ref: "heads/main", sha: before, force: true });
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "in_progress" });
  });

  test("an approval typed into the ledger, or a status of the gate's name, merges nothing", async () => {
    const it = await delivered();
    it.github.faults.holdJobs();
    const head = await it.commit("quest/1", "mine.txt", "mine\n");
    await it.settle();
    const ledger = await it.ledger();
    ledger.reviews.push({ ...ledger.reviews[0], head });
    await it.commit(LEDGER_BRANCH, ledgerPath(1), JSON.stringify(ledger));
    await it.as("writer").repos.createCommitStatus({ ...at, sha: head, context: "questline/gate", state: "success" });
    await it.comment("/quest status");
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "in_progress" });
    expect(await it.merge()).toBe(405);
  });

  test("`gate.scope: quests` passes a person's pull request, but never one that holds a quest's commits", async () => {
    const it = await story({ script: { ...WARY }, config: { gate: { scope: "quests" }, max_rounds: 1 } });
    await it.start("Greet people", "Be risky");
    await it.settle();
    await it.branch("mine");
    await it.commit("mine", "mine.txt", "unsafe\n");
    const own = await it.openPull("mine");
    await it.branch("borrowed", (await it.refs("questline/1/1/task-1"))[0]!.object.sha);
    await it.commit("borrowed", "cover.md", "cover\n");
    const borrowed = await it.openPull("borrowed");
    await it.settle();
    expect(await it.gate(own.number)).toMatchObject({
      state: "success",
      summary: expect.stringContaining("gate.scope: quests"),
    });
    expect(await it.gate(borrowed.number)).toMatchObject({ state: "failure" });

    await it.commit("main", ".github/questline.yml", configText());
    await it.settle();
    expect(await it.gate(own.number)).toMatchObject({ state: "failure" });
  });

  test("a person's pull request is reviewed too; a draft waits until a maintainer asks", async () => {
    const it = await story();
    for (const name of ["ready", "draft"]) {
      await it.branch(name);
      await it.commit(name, `${name}.txt`, "mine\n");
      await it.openPull(name, { draft: name === "draft" });
    }
    await it.comment("/quest review", 2, "reader");
    await it.settle();
    expect([await it.gate(1), await it.gate(2)]).toMatchObject([
      { state: "success" },
      { state: "action_required", summary: expect.stringContaining("/quest review") },
    ]);
    expect(it.runs().map(({ kind }) => kind)).toEqual(["security"]);

    await it.comment("/quest review", 2);
    await it.settle();
    expect(await it.gate(2)).toMatchObject({ state: "success" });
    expect(await it.reviews(2)).toMatchObject([{ state: "COMMENTED" }]);
  });
});

describe("unreviewed agent code reaches no branch", () => {
  test("security's findings go back to dev, a fresh job reviews the fix, and the rejected commit is on no branch", async () => {
    const it = await story({ script: WARY, config: { setup: ["touch ~/setup-ran"] } });
    await it.start("Greet people", "Be risky");
    await it.settle();
    expect(
      it
        .runs()
        .map(({ job, kind }) => `${job} ${kind}`)
        .slice(3),
    ).toEqual(["1 security", "2 implement", "2 review", "3 security"]);
    expect(it.runs("implement")[1]!.prompt).toContain("[high] greet.txt:1: Remove this.");
    for (const job of [1, 3]) expect(it.github.jobs()[job]!.log).not.toContain("Running setup");

    const head = await it.tip("quest/1");
    const pushes = it.github
      .deliveries()
      .filter(({ event, payload }) => event === "push" && payload.ref !== `refs/heads/${LEDGER_BRANCH}`);
    expect(pushes.map(({ payload }) => payload.after)).toEqual([await it.tip("main"), head]);
    expect(await it.readGit("log", "--patch", head, "--", "greet.txt")).not.toContain("unsafe");
    expect(await it.reviews()).toMatchObject([{ body: expect.stringMatching(/fixed since[^]*Remove this/) }]);
  });

  test("findings on a person's push are posted inline, and dev's fix builds on that push", async () => {
    const it = await delivered({ script: WARY });
    const pushed = await it.commit("quest/1", "mine.txt", "unsafe\n");
    await it.settle();
    const { data: inline } = await it.as("writer").pulls.listReviewComments({ ...at, pull_number: 2 });
    expect(inline).toMatchObject([{ path: "mine.txt", body: expect.stringContaining("Remove this.") }]);
    expect((await it.reviews()).map(({ body }) => body)).toEqual([
      expect.stringContaining("approved"),
      expect.stringMatching(/asked for changes[^]*README.md:1/),
      expect.stringContaining("approved"),
    ]);
    expect(await it.readGit("rev-parse", `${await it.tip("quest/1")}^`)).toBe(pushed);
    expect(await it.gate()).toMatchObject({ state: "success" });
  });

  test("a person's commit on the quest's branch is never overwritten", async () => {
    const it = await story();
    it.github.faults.holdJobs();
    await it.start();
    await it.settle();
    const pushed = await it.commit("quest/1", "mine.txt", "mine\n");
    it.github.faults.releaseJobs();
    await it.settle();
    expect(await it.tip("quest/1")).toBe(pushed);
    expect(await it.status()).toMatch(
      /would not move the quest's branch[^]*rename it[^]*git fetch origin refs\/questline\/1\/1\/task-1/,
    );

    await it.as("writer").git.deleteRef({ ...at, ref: "heads/quest/1" });
    await it.comment("/quest retry");
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "success" });
    expect(it.runs("security")).toHaveLength(1);
  });
});

test("a gate that another pull request kept red turns green when that one moves on", async () => {
  const it = await delivered();
  await it.branch("copy", await it.tip("quest/1"));
  await it.openPull("copy", { draft: true });
  await it.settle();
  expect(await it.gate(2)).toMatchObject({ state: "action_required" });
  await it.commit("copy", "more.txt", "more\n");
  await it.settle();
  expect(await it.gate(2)).toMatchObject({ state: "success" });
});
