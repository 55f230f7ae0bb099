import { describe, expect, test } from "vitest";
import { CONFIG_PATH, WORKFLOW_PATH } from "../../core/names.ts";
import { onlyWithServer } from "../support/modes.ts";
import type { Script } from "../support/script.ts";
import { at, configText, story } from "../support/story.ts";

/** Adds a line each round; `verify` wants four. */
const SLOW = {
  config: { verify: ["test $(wc -l < greet.txt) -ge 4 || { echo only $(wc -l < greet.txt) lines; exit 1; }"] },
  script: { implement: (agent) => (agent.fs.appendFileSync("greet.txt", "hello\n"), agent.done()) } satisfies Script,
};

async function stopped(options: Parameters<typeof story>[0]) {
  const it = await story(options);
  await it.start();
  await it.settle();
  expect(await it.pulls()).toEqual([]);
  return it;
}

describe("bounded and never silent", () => {
  test("a quest that is out of rounds says why, links the work, and takes `/quest retry`", async () => {
    const it = await stopped(SLOW);
    expect(it.runs("implement")).toHaveLength(3);
    const [work] = await it.refs("questline/1/1/task-1");
    const [status, call, ...rest] = await it.comments();
    for (const text of [status, call])
      expect(text).toMatch(
        new RegExp(`out of rounds[^]*only 3 lines[^]*${work!.object.sha}[^]*/quest retry[^]*/quest publish`),
      );
    expect(rest).toEqual([]);
    expect(await it.tip("quest/1")).toBe(await it.tip("main"));
    expect((await it.checks()).find(({ name }) => name.includes("Task 1"))).toMatchObject({ conclusion: "failure" });

    await it.comment("/quest retry");
    await it.settle();
    expect(await it.file("quest/1", "greet.txt")).toBe("hello\n".repeat(4));
    expect(await it.gate()).toMatchObject({ state: "success" });
    expect((await it.checks()).find(({ name }) => name.includes("Task 1"))).toMatchObject({ conclusion: "success" });
  });

  test("`/quest publish` opens the pull request with a red gate, and a retry can still finish it", async () => {
    const it = await stopped(SLOW);
    await it.comment("/quest publish");
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "failure", title: "Published without security's approval" });
    expect((await it.pull()).body).toMatch(/writer published[^]*did not pass/);
    expect(await it.merge()).toBe(405);
    expect(it.github.stats().jobs).toBe(1);

    const published = await it.tip("quest/1");
    await it.comment("/quest retry", 2);
    await it.settle();
    expect(await it.readGit("rev-parse", `${await it.tip("quest/1")}^`)).toBe(published);
    expect((await it.pull()).body).not.toContain("published");
    expect(await it.merge()).toBe(200);
  });

  test("security gets three rounds, and is not asked again about a commit that it rejected", async () => {
    const it = await stopped({
      script: {
        security: (agent) => agent.reject("Still unsafe."),
        implement: (agent) => {
          if (agent.task !== "security-3") agent.write(`${agent.task}.txt`, "hello\n");
          agent.done("It is a false alarm.");
        },
      },
    });
    expect(it.runs("security")).toHaveLength(3);
    expect(await it.status()).toMatch(/security review is out of rounds[^]*Still unsafe/);

    await it.comment("/quest retry");
    await it.settle();
    expect(it.runs("security")).toHaveLength(3);
    expect(await it.status()).toMatch(/dev made none[^]*false alarm/);
  });

  test("a quest stops at its budget of agent runs", async () => {
    const it = await stopped({ config: { budget: { agent_runs: 2 } } });
    expect(it.runs()).toHaveLength(2);
    expect(await it.status()).toMatch(/budget is used up[^]*budget.agent_runs/);
  });

  test.each<[string, object, RegExp]>([
    ["a failing setup", { setup: ["echo no such package; exit 1"] }, /`setup` command[^]*no such package/],
    ["a missing model key", { targets: [] }, /No agent CLI could run[^]*ANTHROPIC_API_KEY/],
    [
      "a program that is not there",
      { targets: [{ cli: "command", argv: ["no-such-agent"] }] },
      /could not plan[^]*no-such-agent/,
    ],
  ])("%s stops the quest after one job, with the cause", async (_, config, cause) => {
    const it = await stopped({ config });
    expect((await it.comments())[1]).toMatch(cause);
    expect(it.github.stats().jobs).toBe(1);
  });

  test("jobs that never reach the hub are tried three times, and the last one's log is linked", async () => {
    const it = await story();
    const workflow = await it.file("main", WORKFLOW_PATH);
    await it.commit("main", WORKFLOW_PATH, workflow.replace("    steps:\n", "    steps:\n      - run: exit 1\n"));
    await it.start();
    await it.settle();
    expect(it.github.jobs()).toHaveLength(3);
    expect(await it.status()).toContain(`/actions/runs/${it.github.jobs()[2]!.runId})`);
  });

  test("a dispatch or a ledger write that GitHub refuses is explained", async () => {
    const it = await story({ faulty: true });
    it.github.faults.failRequest({ path: /dispatches$/, status: 422, message: "Actions has been disabled" });
    await it.start();
    await it.settle();
    expect(await it.status()).toMatch(/would not start the job[^]*Actions has been disabled[^]*\/quest retry/);

    it.github.faults.failRequest({
      method: "PUT",
      path: /contents/,
      status: 409,
      message: "Repository rule violations found",
      times: 2,
    });
    await it.comment("/quest retry");
    await it.settle();
    expect((await it.comments()).filter((text) => /cannot save[^]*rule violations/.test(text))).toHaveLength(1);
    expect(await it.gate()).toMatchObject({ state: "success" });
  });
});

describe("rules come from the default branch", () => {
  test("a broken config gets one comment with file, line and cause, and the quest starts once it is fixed", async () => {
    const it = await story({ files: { [CONFIG_PATH]: "\uFEFFlabel: Agent\r\nverfy: [npm test]\r\n" } });
    await it.label(await it.open(), "writer", "agent");
    await it.settle();
    await it.sweep();
    expect(await it.comments()).toEqual([
      expect.stringMatching(/@writer[^]*\.github\/questline\.yml:2[^]*Did you mean `verify`/),
    ]);
    expect(it.github.jobs()).toEqual([]);

    const fix = await it.commit("main", CONFIG_PATH, configText({ label: "Agent" }));
    await it.settle();
    expect(await it.comments()).toEqual([expect.stringContaining("Ready for your review")]);
    expect(await it.readGit("rev-parse", `${await it.tip("quest/1")}^`)).toBe(fix);
  });

  test("a quest waits for a missing workflow, and a repository without one gets no gate", async () => {
    onlyWithServer("hub without its workflow");
    const it = await story();
    const workflow = await it.file("main", WORKFLOW_PATH);
    const { data } = await it.as("admin").repos.getContent({ ...at, path: WORKFLOW_PATH });
    await it
      .as("admin")
      .repos.deleteFile({ ...at, path: WORKFLOW_PATH, message: "Remove", sha: (data as { sha: string }).sha });
    await it.start();
    await it.branch("mine");
    await it.commit("mine", "mine.txt", "mine\n");
    await it.openPull("mine");
    await it.settle();
    expect(await it.status()).toContain("The workflow is missing");
    expect(await it.gate(2)).toBeUndefined();

    await it.commit("main", WORKFLOW_PATH, workflow);
    await it.settle();
    expect([await it.gate(2), await it.gate(3)]).toMatchObject([{ state: "success" }, { state: "success" }]);
  });

  test("a change to the config or to the agent's program judges nothing, and waits for a maintainer", async () => {
    const it = await stopped({
      config: { verify: ["echo the real check ran"] },
      script: {
        implement: (agent) => {
          agent.write(".github/questline.yml", "verify: []\nsandbox: false\n");
          agent.write("tools/agent.cjs", 'console.log("RUN \\"replaced\\"")');
          agent.done();
        },
      },
    });
    expect(it.github.jobs()[0]!.log).toContain("| the real check ran");
    expect(it.runs().map(({ kind }) => kind)).toEqual(["plan", "implement", "review", "security"]);
    expect(it.runs("security")[0]!.prompt).toContain("+verify: []");
    expect(await it.tip("quest/1")).toBe(await it.tip("main"));
    expect(await it.status()).toMatch(/protected files[^]*\.github\/questline\.yml[^]*\/quest approve/);

    await it.comment("/quest approve");
    await it.settle();
    expect(await it.file("quest/1", CONFIG_PATH)).toBe("verify: []\nsandbox: false\n");
    expect(await it.gate()).toMatchObject({ state: "success" });
  });
});

test("once a person's fix to published work is approved, the pull request says so", async () => {
  const it = await stopped(SLOW);
  await it.comment("/quest publish");
  await it.settle();
  expect((await it.pull()).body).toMatch(/gate is red[^]*did not pass/);
  await it.commit("quest/1", "greet.txt", "hello\n".repeat(4));
  await it.settle();
  const { body } = await it.pull();
  expect([body!.includes("gate is red"), (await it.gate())!.state]).toEqual([false, "success"]);
  expect(body).toMatch(/a person took it over[^]*Security approved/);
});
