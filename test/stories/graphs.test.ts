// Tasks in parallel jobs, and the one result that they come to.
import { describe, expect, test } from "vitest";
import { MODE } from "../support/modes.ts";
import { puppet } from "../support/puppet.ts";
import type { Script } from "../support/script.ts";
import { at, delivered, eventually, rested, story } from "../support/story.ts";

const TWO: Script = { plan: (agent) => agent.plan({ id: "a" }, { id: "b" }) };

async function parallel(tasks: number, options: Parameters<typeof story>[0]) {
  const it = await story(options);
  it.together(tasks);
  await it.start();
  await it.settle();
  return it;
}

test("independent tasks run in parallel jobs, and arrive as one signed commit each, though the default branch moved", async () => {
  const it = await story({
    config: { verify: ["ls *.txt"] },
    script: {
      plan: (agent) => agent.plan({ id: "a" }, { id: "b" }, { id: "c" }, { id: "all", depends_on: ["a", "b", "c"] }),
      implement: (agent) => {
        agent.write(`${agent.task}.txt`, agent.sh("ls *.txt 2>/dev/null"));
        agent.done(`Summary of ${agent.task}`);
      },
    },
  });
  it.together(3);
  await it.start();
  await eventually(() => expect(it.runs("implement")).not.toEqual([]));
  await it.commit("main", "moved.md", "The default branch moved.\n");
  await it.settle();

  expect(new Set(it.runs("implement").map(({ job }) => job)).size).toBe(MODE === "app" ? 3 : 4);
  // Without a server, a job that has company ends with its task.
  expect(it.github.stats().jobs).toSatisfy((jobs) => (MODE === "app" ? jobs === 4 : jobs <= 8));
  expect([await it.file("quest/1", "c.txt"), await it.file("quest/1", "all.txt")]).toEqual([
    "",
    "a.txt\nb.txt\nc.txt\n",
  ]);
  const { data: commits } = await it.as("writer").pulls.listCommits({ ...at, pull_number: (await it.pull()).number });
  expect(commits.map(({ commit, parents }) => [commit.verification!.verified, parents.length])).toEqual(
    [1, 2, 3, 4].map(() => [true, 1]),
  );
  expect((await it.log()).toSorted()).toEqual(["Write a", "Write all", "Write b", "Write c"]);
  const last = it.runs("implement").find(({ prompt }) => prompt.includes("Write all") && prompt.includes("Summary of"));
  for (const id of "abc") expect(last!.prompt).toContain(`Summary of ${id}`);
  expect(await it.status()).toMatch(/```mermaid\nflowchart LR\n {2}t1\["1 Write a \(done\)"]:::done[^]*t3 --> t4/);

  const issues = await it.subIssues();
  expect(issues.map(({ title, state_reason }) => `${title} ${state_reason}`)).toEqual(
    ["a", "b", "c", "all"].map((id) => `Write ${id} completed`),
  );
  const { data: blockers } = await it
    .as("writer")
    .issues.listDependenciesBlockedBy({ ...at, issue_number: issues[3]!.number });
  expect(blockers).toHaveLength(3);

  expect(await it.merge()).toBe(200);
  await it.settle();
  expect([await it.file("main", "moved.md"), await it.file("main", "c.txt")]).toEqual([
    "The default branch moved.\n",
    "",
  ]);
  expect([...(await it.refs("questline/")), ...(await it.refs("heads/quest/"))]).toEqual([]);
  expect((await it.as("writer").issues.listForRepo({ ...at, state: "open" })).data).toEqual([]);
  const checks = it.traffic.flatMap((exchange) =>
    exchange.kind === "rest" && exchange.isWrite && exchange.path.includes("check-runs")
      ? [exchange.responseBody as { id: number; status: string }]
      : [],
  );
  expect(new Set(new Map(checks.map(({ id, status }) => [id, status])).values())).toEqual(new Set(["completed"]));
});

describe("integration", () => {
  const SHARED = { "list.txt": "start\n" };

  test("a conflict goes to the task's agent with both sides' intent, in the warm job", async () => {
    const it = await parallel(2, {
      files: SHARED,
      script: {
        ...TWO,
        implement: (agent) => {
          const text = agent.fs.readFileSync("list.txt", "utf8");
          agent.say(text);
          agent.write("list.txt", text.includes("<<<<<<<") ? "start\na\nb\n" : `${text}${agent.task}\n`);
          agent.done(`Listed ${agent.task}`);
        },
      },
    });
    const resolving = it.runs("implement").find(({ said }) => String(said[0]).includes("<<<<<<<"))!;
    for (const intent of ["Listed a", "Listed b", "list.txt"]) expect(resolving.prompt).toContain(intent);
    expect([await it.file("quest/1", "list.txt"), (await it.log()).length]).toEqual(["start\na\nb\n", 2]);
    expect((await it.gate())!.state).toBe("success");
    expect(it.github.stats().jobs).toSatisfy((jobs) => (MODE === "app" ? jobs === 3 : jobs <= 6));
  });

  test("a conflict that the agent cannot resolve goes to a person, with the files named and both sides kept", async () => {
    const it = await parallel(2, {
      files: SHARED,
      config: { max_rounds: 1 },
      script: {
        ...TWO,
        implement: (agent) => {
          agent.fs.appendFileSync("list.txt", `${agent.task}\n`);
          agent.done();
        },
      },
    });
    expect(await it.pulls()).toEqual([]);
    const [, notice] = await it.comments();
    expect(notice).toMatch(/@writer[^]*conflict[^]*`list.txt`/);
    const [, ref] = /git fetch origin (\S+-before)/.exec(notice!)!;
    await it.comment("/quest publish");
    await it.settle();
    const sides = [await it.readGit("show", `${ref}:list.txt`), await it.readGit("show", "quest/1:list.txt")];
    expect(sides.toSorted()).toEqual(["start\na", "start\nb"]);
    expect((await it.pull()).body).toContain(`Not in this pull request`);
  });

  test("changes that pass alone and fail together get a repair task before security sees them", async () => {
    const it = await parallel(2, {
      config: { verify: ["! test -f a.txt -a -f b.txt || test -f verify-1.txt || { echo they clash; exit 1; }"] },
      script: TWO,
    });
    expect(it.runs("implement").filter(({ prompt }) => /they clash\n/.test(prompt))).toHaveLength(1);
    expect([(await it.log()).at(-1), it.runs("security").length]).toEqual(["Make the tasks work together", 1]);
    expect(await it.gate()).toMatchObject({ state: "success" });
  });

  test("deleted and weakened tests are pointed out to the reviewer and in the pull request", async () => {
    const it = await delivered({
      files: {
        "test/a.test.js": 'test("a", () => { expect(1).toBe(1); });\n',
        "test/b.test.js": 'test("b", () => {});\n',
      },
      script: {
        implement: (agent) => {
          agent.fs.rmSync("test/a.test.js");
          agent.write("test/b.test.js", 'test.skip("b", () => {});\n');
          agent.done();
        },
      },
    });
    expect((await it.pull()).body).toMatch(/deleted or weakened[^]*a\.test\.js[^]*b\.test\.js/);
    expect(it.runs("review")[0]!.prompt).toMatch(/weaken[^]*a\.test\.js/i);
  });

  test("a person's push during a revision is built on, and loses no finished task", async () => {
    const it = await delivered();
    let pushed: Promise<unknown> | undefined;
    it.github.faults.beforeRequest(({ path }) => {
      if (!path.endsWith("/dispatches") || it.runs("review").length < 2) return undefined;
      return (pushed ??= it.commit("quest/1", "mine.txt", "mine\n"));
    });
    await it.comment("/quest revise Also wave.", 2);
    await it.settle();
    expect(await it.log()).toEqual(["Write greet", "Edit mine.txt", "Revise after review"]);
    expect(await it.gate()).toMatchObject({ state: "success" });
  });
});

describe("replanning", () => {
  test("a failed task holds back only what depends on it, and the lead may split it", async () => {
    const it = await delivered({
      config: { verify: ["test ! -f big.txt"], max_rounds: 1, max_parallel: 1 },
      script: {
        plan: (agent) =>
          agent.prompt.includes("Stopped (rounds)")
            ? agent.plan({ id: "half" }, { id: "after", depends_on: ["half"] }, { id: "apart" })
            : agent.plan({ id: "big" }, { id: "after", depends_on: ["big"] }, { id: "apart" }),
      },
    });
    expect((await it.log()).toSorted()).toEqual(["Write after", "Write apart", "Write half"]);
    expect((await it.subIssues()).map(({ title, state_reason }) => `${title} ${state_reason}`)).toEqual([
      // A hub job hears of the task only once it has been dropped.
      ...(MODE === "app" ? ["Write big not_planned"] : []),
      "Write after completed",
      "Write apart completed",
      "Write half completed",
    ]);
    expect((await it.pull()).body).toMatch(/Not in this pull request\n\n- Write big: dropped/);
  });

  test("when the lead has no better idea the rest still finishes, and closing the task's issue lets the quest go on", async () => {
    const it = await rested({
      config: { verify: ["test ! -f big.txt"], max_rounds: 1, max_parallel: 1 },
      script: { plan: (agent) => agent.plan({ id: "big" }, { id: "after", depends_on: ["big"] }, { id: "apart" }) },
    });
    expect((await it.ledger()).quest.tasks).toMatchObject([
      { stop: { reason: "rounds" } },
      { from: null },
      { state: "done" },
    ]);
    expect([it.runs("plan").length, (await it.comments())[1]]).toEqual([
      2,
      expect.stringMatching(/out of rounds[^]*Write big/),
    ]);
    await it.as("writer").issues.update({ ...at, issue_number: 2, state: "closed" });
    await it.settle();
    expect(await it.log()).toEqual(["Write apart", "Write after"]);
  });

  test("a task that an agent proposes runs only if the lead takes it into the plan", async () => {
    const it = await story();
    it.github.faults.holdJobs();
    const worker = await puppet(it, await it.start());
    await worker.plan({ id: "a" });
    for (const id of ["wanted", "unwanted"])
      await worker.tool("task_create", { id, title: "Do it", description: "Do it." });
    expect(await worker.pass()).toMatchObject({
      kind: "plan",
      earlier: [{ id: "a" }],
      unfinished: [{ id: "wanted" }, { id: "unwanted" }],
    });
    expect(await worker.plan({ id: "wanted", role: "qa" })).toMatchObject({
      task: { id: "wanted" },
      agent: { name: "qa" },
    });
    expect((await it.ledger()).quest.tasks.at(-1)).toMatchObject({ id: "unwanted", state: "dropped" });
  });
});

describe("scheduling across quests", () => {
  const WIDE = ["a", "b", "c", "d"].map((id) => ({ id }));

  test("quests share the repository's slots fairly, and a priority label goes first", async () => {
    const it = await story({ config: { max_jobs: 2 } });
    it.github.faults.holdJobs();
    const numbers = [await it.open(), await it.open(), await it.open(), await it.open()];
    const jobsOf = async () => (
      await it.hubSettles(),
      numbers.map(
        (number) => it.github.jobs().filter(({ inputs }) => String(inputs.attempt).startsWith(`${number}-`)).length,
      )
    );
    await it.label(1);
    const first = await puppet(it);
    await first.plan(...WIDE);
    const second = await puppet(it);

    await it.label(2);
    await it.label(3, "triager", "priority");
    await it.label(3);
    await it.label(4, "writer", "Priority");
    await it.label(4);
    expect(await jobsOf()).toEqual([2, 0, 0, 0]);
    expect(await it.status(2)).toContain("Waiting for a free job");

    // Its share is down to one slot, so a job that ends its task gives way.
    expect(await first.pass()).toBeNull();
    expect(await jobsOf()).toEqual([2, 0, 0, 1]);
    expect(await second.pass()).toMatchObject({ kind: "implement" });
    await it.comment("/quest cancel", 4);
    expect(await jobsOf()).toEqual([2, 1, 0, 1]);
  });

  test("an agent at its own limit holds no job in another quest, which starts when the agent is free", async () => {
    const it = await story({ files: { ".github/questline/agents/dba.yml": "max_parallel: 1\n" } });
    it.github.faults.holdJobs();
    for (const number of [await it.open(), await it.open()]) {
      await it.label(number, "writer", "quest:dba");
      await it.hubSettles();
    }
    const first = await puppet(it, 1);
    expect(it.github.jobs()).toHaveLength(1);
    await first.pass();
    expect((await puppet(it, 2)).duty).toMatchObject({ agent: { name: "dba" } });
  });
});
