// Each way that an agent can stop, through the real worker, and the budgets that bound it all.
import { describe, expect, test } from "vitest";
import { CONFIG_PATH } from "../../core/names.ts";
import { crew, puppet } from "../support/puppet.ts";
import { AGENT, delivered, eventually, held, rested, story } from "../support/story.ts";

const TWO_MODELS = ["big", "small"].map((model) => ({ cli: "command", argv: AGENT, model }));
const chosen = (key: string, ...usable: string[]) => ({ chosen: { key, usable: [key, ...usable], passedOver: [] } });

describe("a rate limit", () => {
  test("one that says to come back in three days moves half-done work to the next target, and the check run says so", async () => {
    const it = await delivered({
      config: { targets: TWO_MODELS },
      script: {
        implement: (agent) => {
          agent.fs.appendFileSync("greet.txt", `${process.env.QUESTLINE_MODEL}\n`);
          if (process.env.QUESTLINE_MODEL === "small") return agent.done();
          agent.tool("task_update", { note: "The first line is written." });
          console.log(JSON.stringify({ questline: { stop: "rate_limit", resetAt: Date.now() + 3 * 86_400_000 } }));
          return process.exit(75);
        },
        review: (agent) => (agent.say(process.env.QUESTLINE_MODEL), agent.approve()),
      },
    });
    expect([await it.file("quest/1", "greet.txt"), it.said("review"), it.github.stats().jobs]).toEqual([
      "big\nsmall\n",
      ["small"],
      2,
    ]);
    expect(it.runs("implement")[1]!.prompt).toContain("The first line is written.");
    expect([(await it.pull()).body!.includes("first line is written"), await it.log()]).toEqual([
      false,
      ["Write greet"],
    ]);
    expect((await it.checks()).find(({ name }) => name.includes("Task 1"))!.output.summary).toMatch(
      /Chosen: .*small[^]*big/,
    );
  });

  test("with no other target the quest parks with no runner, as do others, and resumes unasked", async () => {
    const it = await held({ hub: { timing: { gather: 10 } } });
    const [worker] = await crew(it, "dev");
    const resetAt = Date.now() + 68_000;
    expect(await worker.fail("rate_limit", { resetAt }, chosen("claude"))).toBeNull();
    const [other] = await crew(it, "dev");
    expect(other.duty.avoid).toEqual(["claude"]);
    expect(await other.fail("limited", {}, chosen("claude"))).toBeNull();
    await it.hubSettles();
    expect([await it.status(), await it.labels(), (await it.comments()).length]).toEqual([
      expect.stringMatching(/rate limit[^]*resets at/),
      ["quest"],
      1,
    ]);
    expect(it.github.jobs()).toHaveLength(2);
    expect(await it.status(2)).toMatch(/rate limit[^]*resets at/);
    // A job is asked for a minute ahead, and sits out the rest.
    expect((await puppet(it)).duty).toMatchObject({
      task: { id: "t0" },
      avoid: [],
      delayMs: expect.closeTo(58_000, -4),
    });
  });

  test("`/quest retry` makes a quest forget a limit that another one met", async () => {
    const it = await held();
    const [worker] = await crew(it, "dev");
    await worker.fail("rate_limit", { resetAt: Date.now() + 7_200_000 }, chosen("claude"));
    const [other] = await crew(it, "dev");
    await other.fail("limited", {}, chosen("claude"));
    await it.comment("/quest retry", 2);
    expect((await puppet(it, 2)).duty).toMatchObject({ task: { id: "t0" }, avoid: [], delayMs: 0 });
  });

  test("alone it never fails a task, unless `fallback` says to ask or fail", async () => {
    const it = await held();
    const [worker] = await crew(it, "dev");
    for (let times = 0; times < 8; times++)
      expect(await worker.fail("rate_limit", {}, chosen("claude"))).toMatchObject({ kind: "implement" });
    expect((await it.ledger()).limits).toMatchObject([{ resetAt: null }]);
    for (const [last, stop] of [
      ["ask", "failed"],
      ["fail", "tasks"],
    ]) {
      await it.configure({ fallback: ["model", last] });
      const [next] = await crew(it, "dev");
      const { number } = next.duty.request;
      expect(await next.fail("rate_limit", {}, chosen("codex"))).toBeNull();
      expect((await it.ledger(number)).stop.reason).toBe(stop);
    }
  });
});

test("an exhausted context, a crash and a hang each go on from the checkpoint, and an agent that will not exit keeps its result", async () => {
  const it = await delivered({
    config: { hang_timeout: 0.02 },
    script: {
      implement: async (agent) => {
        agent.fs.appendFileSync("tries.txt", "x");
        const tries = agent.fs.readFileSync("tries.txt", "utf8").length;
        if (tries < 3) process.exit(tries === 1 ? 76 : 1);
        if (tries === 4) agent.done();
        await agent.hang();
      },
    },
  });
  expect([await it.file("quest/1", "tries.txt"), it.github.stats().jobs]).toEqual(["xxxx", 2]);
  expect(it.github.jobs()[0]!.log).toMatch(/No result \(context\)[^]*No result \(crash\)[^]*No result \(hang\)/);
});

test("three identical crashes, or `max_restarts` different ones, need recovery, with the evidence", async () => {
  const it = await held({ config: { max_restarts: 4 } });
  for (const [details, runs] of [
    [["boom at 10:01", "boom at 10:02", "boom at 10:03"], 3],
    [["u", "v", "w", "x", "y"], 5],
  ] as const) {
    const [worker] = await crew(it, "dev");
    const { number } = worker.duty.request;
    const delays = [];
    for (const detail of details) delays.push((await worker.fail("crash", { detail }))?.delayMs);
    expect([delays.length, delays.at(-1), delays[1] > delays[0]]).toEqual([runs, undefined, true]);
    await it.hubSettles();
    expect((await it.comments(number))[1]).toMatch(
      new RegExp(`recovery is required[^]*${details.at(-1)}[^]*/quest retry`),
    );
  }
});

test("a question instead of a result waits for input, and the answer goes to the next attempt", async () => {
  const it = await rested({
    script: {
      implement: (agent) => {
        if (!agent.prompt.includes("In French")) return console.log("\nWhich language should I use?");
        agent.write("greet.txt", "bonjour\n");
        return agent.done();
      },
    },
  });
  expect((await it.comments())[1]).toContain("Which language should I use?");
  await it.comment("/quest answer In French.");
  await it.settle();
  expect(await it.file("quest/1", "greet.txt")).toBe("bonjour\n");
});

test("a refused login tries another target, and then names what to fix", async () => {
  const it = await rested({
    config: { targets: ["first", "second"].map((name) => ({ cli: "command", argv: [...AGENT, name] })) },
    script: { plan: (agent) => (agent.say(process.argv[2]), process.exit(77)) },
  });
  expect([it.said("plan"), (await it.comments())[1]]).toEqual([
    ["first", "second"],
    expect.stringMatching(/recovery is required[^]*secret/),
  ]);
});

test("exit 0 without the closing call gets one reminder, and is then a failure", async () => {
  const it = await rested({ script: { implement: (agent) => agent.write("greet.txt", "hello\n") } });
  expect(it.runs("implement").map(({ prompt }) => prompt.includes("No `task_complete` call was accepted"))).toEqual([
    false,
    true,
  ]);
  expect([await it.pulls(), (await it.comments())[1]]).toEqual([[], expect.stringContaining("even after a reminder")]);
});

test("a job near its time limit hands its work to a new one", async () => {
  const it = await delivered({
    config: { job_minutes: 0.08 },
    script: {
      implement: async (agent) => {
        if (agent.fs.existsSync("half.txt")) return agent.done();
        agent.write("half.txt", "half\n");
        return await agent.hang();
      },
    },
  });
  expect([await it.file("quest/1", "half.txt"), it.runs("implement").map(({ job }) => job)]).toEqual([
    "half\n",
    [0, 1],
  ]);
});

test("a missed heartbeat prompts a read of the run, and the old attempt can no longer write", async () => {
  const it = await held({ hub: { timing: { silence: 300 } } });
  const [lost] = await crew(it, "dev");
  it.github.faults.webhooks(() => "drop");
  await it.github.faults.killJob(lost.runId);
  expect((await puppet(it)).duty).toMatchObject({ task: { id: "t0" }, restart: "fresh" });
  expect(await lost.checkpoint("0".repeat(40), [])).toMatchObject({ refusal: "stale" });
});

describe("budgets", () => {
  test("a runaway agent is stopped mid-run with its work kept, and only `/quest budget` lets it go on", async () => {
    const it = await rested({
      config: { budget: { tokens: 1000 } },
      script: {
        implement: async (agent) => {
          if (agent.fs.existsSync("half.txt")) return agent.done();
          agent.write("half.txt", "half\n");
          console.log(JSON.stringify({ questline: { tokens: 5000 } }));
          return await agent.hang();
        },
      },
    });
    expect((await it.comments())[1]).toMatch(/budget is used up[^]*5,000 in `tokens`[^]*quest budget tokens/);
    for (const command of ["retry", "budget", "budget lots"]) await it.comment(`/quest ${command}`);
    await it.settle();
    expect((await it.comments()).slice(2)).toEqual(
      [/does not renew/, /\| 2 of 400 \| 5,000 of 1,000 \| unknown of \$100.00/, /The measures are/].map((text) =>
        expect.stringMatching(text),
      ),
    );
    await it.comment("/quest budget Tokens +9k");
    await it.settle();
    expect(await it.file("quest/1", "half.txt")).toBe("half\n");
  });

  test("one budget covers every restart, and parallel jobs share what is left", async () => {
    const it = await held({ config: { budget: { agent_runs: 4, cost_usd: 10 } } });
    const [first, second] = await crew(it, "dev", "qa");
    await first.progress({ usage: { tokens: 1, costUsd: 6 } });
    expect((await second.progress({ usage: { tokens: 1, costUsd: 1 } })).allowance.costUsd).toBe(4);
    expect([await first.fail("context"), await first.fail("crash"), await second.fail("hang")]).toMatchObject([
      { kind: "implement" },
      null,
      null,
    ]);
    expect(await it.ledger()).toMatchObject({
      stop: { reason: "budget", measure: "agent_runs" },
      spent: { agent_runs: 4, cost_usd: 7, runner_minutes: 2 },
    });
  });

  test("the repository's daily budget outlives its quests and the hub", async () => {
    const it = await held({ config: { budget: { daily: { tokens: 100 } } } });
    const lead = await puppet(it, await it.start());
    await lead.finish({ conclusion: { outcome: "already_done", reason: "It is." } }, undefined, {
      usage: { tokens: 150, costUsd: null },
    });
    await it.hubSettles();
    await it.unlabel();
    await it.hubSettles();
    await it.hub.close();
    await it.startHub();
    await it.start();
    await it.hubSettles();
    expect([it.github.jobs().length, await it.status(2)]).toEqual([1, expect.stringContaining("midnight UTC")]);
    await it.configure({});
    expect((await puppet(it, 2)).duty.kind).toBe("plan");
  });

  test("the organisation's monthly budget counts all its repositories, and policy caps `/quest budget`", async () => {
    const policy = "policy: {budget: {tokens: 500, monthly: {tokens: 100}}}\n";
    const it = await story({
      others: [{ fullName: "acme/.github", files: { [CONFIG_PATH]: policy } }, { fullName: "acme/lib" }],
    });
    it.github.faults.holdJobs();
    const lead = await puppet(it, await it.start());
    await lead.fail("crash", {}, { usage: { tokens: 150, costUsd: null } });
    await it.comment("/quest budget tokens 501");
    const { issues } = it.as("writer");
    const lib = { owner: "acme", repo: "lib" };
    await issues.create({ ...lib, title: "More", labels: ["quest"] });
    await eventually(async () =>
      expect((await issues.listComments({ ...lib, issue_number: 1 })).data[0]!.body).toContain("monthly budget"),
    );
    await it.hubSettles();
    expect((await it.comments()).join()).toContain("more than `policy.budget` allows");
  });
});
