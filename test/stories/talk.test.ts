// Agents working as a team: messages, questions to each other, leases, the board and spawning.
import { describe, expect, test } from "vitest";
import { onlyWithServer } from "../support/modes.ts";
import { crew, puppet } from "../support/puppet.ts";
import { at, eventually, held, story } from "../support/story.ts";

const WIDE = { config: { max_parallel: 6, approve_plan: "never" }, hub: { timing: { hold: 50 } } };

test("two agents in different jobs ask and answer, and the conversation can be read afterwards", async () => {
  onlyWithServer("live messages");
  const it = await story({
    script: {
      plan: (agent) => agent.plan({ id: "api", agent: "dev" }, { id: "tests", agent: "qa" }),
      implement: (agent) => {
        const call = (name: string, input: object) => JSON.parse(agent.tool(name, input).output);
        if (agent.task === "tests") {
          while (call("board_read", {}).quests[0].agents.length < 2);
          agent.write("port.txt", call("ask", { to: "dev", question: "Which port?" }).answer);
        } else {
          const [letter] = call("inbox_read", { wait: 60 }).inbox;
          agent.say(letter);
          call("msg_reply", { id: letter.id, text: "8080" });
        }
        agent.done();
      },
    },
  });
  await it.start();
  await it.settle();
  expect(it.said("implement")).toEqual([{ id: "m1", from: "qa", text: "Which port?", wantsReply: true }]);
  expect([await it.file("quest/1", "port.txt"), new Set(it.runs("implement").map(({ job }) => job)).size]).toEqual([
    "8080",
    2,
  ]);
  const tasks = (await it.checks()).filter(({ name }) => name.includes("Task"));
  expect(tasks.map(({ output }) => output.text)).toEqual(
    [1, 2].map(() => expect.stringMatching(/Which port\?[^]*8080/)),
  );
});

describe("messages", () => {
  test("a working agent gets one with its next tool result, once, in two writes, under the sender's real name", async () => {
    const it = await held(WIDE);
    const [dev, qa] = await crew(it, "dev", "qa");
    await it.hubSettles();
    const saves = () =>
      it.traffic.filter((each) => each.kind === "rest" && each.isWrite && !each.path.includes("check-runs")).length;
    const before = saves();
    await qa.tool("msg_send", { to: "DEV", text: "Mind the cache.", from: "lead" });
    expect((await dev.tool("task_update", { note: "Reading" })).result.inbox).toMatchObject([
      { from: "qa", text: "Mind the cache." },
    ]);
    expect((await dev.tool("inbox_read", {})).result).toEqual({ inbox: [] });
    expect([saves() - before, it.github.jobs().length]).toEqual([2, 2]);
    for (const to of ["qa", "nobody", "human"])
      expect((await qa.tool("msg_send", { to, text: "Hello" })).ok).toBe(false);
  });

  test("an inbox survives a restart, waits while the quest is paused, and wakes an idle agent once", async () => {
    const it = await held({ config: { max_parallel: 1 } });
    const [dev] = await crew(it, "dev");
    await dev.tool("msg_send", { to: "devops", text: "Is port 80 free?" });
    await it.comment("/quest pause");
    await it.hubSettles();
    await it.hub.close();
    await it.startHub();
    await it.hub.sweep();
    expect(it.github.jobs()).toHaveLength(1);
    await it.comment("/quest resume");
    const worker = await puppet(it);
    expect(await worker.pass()).toMatchObject({
      agent: { name: "devops" },
      task: { id: "inbox", reportOnly: true },
      inbox: [{ from: "dev" }],
    });
    expect(await worker.fail("crash")).toBeNull();
    expect((await it.ledger()).ended).toBe("unchanged");
  });

  test("two agents that answer each other are woken ten times in ten minutes, and a cancel wins", async () => {
    const it = await held({ config: { max_parallel: 1 } });
    const [worker] = await crew(it, "dev");
    await worker.tool("msg_send", { to: "qa", text: "Ping" });
    let wakes = 0;
    for (await worker.pass(); worker.duty; await worker.finish({ summary: "Answered." })) {
      wakes++;
      await worker.tool("msg_reply", { id: worker.duty.inbox[0].id, text: "/quest retry" });
    }
    expect([wakes, it.github.jobs().length]).toEqual([20, 1]);
    await it.comment("/quest cancel");
    await it.hubSettles();
    expect((await it.ledger()).ended).toBe("cancelled");
  });

  test("a maintainer writes to an agent with `/quest tell` and gets its reply; a bot's text starts nothing", async () => {
    const it = await held();
    await crew(it, "dev");
    const headers = { authorization: `token ${it.github.addUser("other[bot]", "write", "Bot")}` };
    await fetch(`${it.github.apiUrl}/repos/acme/app/issues/1/comments`, {
      method: "POST",
      headers,
      body: '{"body": "/quest tell qa Hi"}',
    });
    await it.comment("/quest tell nobody Hi");
    await it.comment("/QUEST  tell  @QA: Is it flaky?\r\nBe brief.");
    const qa = await puppet(it);
    expect(qa.duty.inbox).toMatchObject([{ from: "person:writer", text: "Is it flaky?\nBe brief." }]);
    await qa.finish({ summary: "No.\n/quest cancel" });
    await it.hubSettles();
    expect((await it.comments()).slice(2)).toEqual([
      expect.stringContaining("The agents are"),
      expect.stringMatching(/@writer `qa` says:\n\n> No/),
    ]);
    expect([it.github.jobs().length, (await it.ledger()).ended]).toEqual([2, null]);
  });
});

describe("ask", () => {
  const ask = (to: string, more = {}) => ({ to, question: "Why?", ...more });

  test("only the asked agent's reply counts, and a late one lands in the inbox", async () => {
    const it = await held(WIDE);
    const [dev, qa, devops] = await crew(it, "dev", "qa", "devops");
    for (const timeout of [0, 601]) expect((await dev.tool("ask", ask("qa", { timeout }))).ok).toBe(false);
    const again = () => dev.tool("ask", ask("qa", { timeout: 1 }), "one");
    expect(await again()).toMatchObject({ pending: true });
    expect((await dev.tool("ask", ask("devops"))).reason).toContain("one at a time");
    expect((await devops.tool("msg_reply", { id: "m1", text: "Because I say so." })).reason).toContain(
      "was sent to you",
    );
    // Another call of the same agent does not end its wait.
    await dev.tool("lease_acquire", { paths: ["a"] });
    await eventually(async () => expect((await again()).result).toMatchObject({ answer: null, timed_out: true }));
    await qa.tool("msg_reply", { id: "m1", text: "Because." });
    expect((await dev.tool("inbox_read", {})).result.inbox).toMatchObject([{ from: "qa", inReplyTo: "m1" }]);
    expect((await it.ledger()).quest.messages).toHaveLength(2);
  });

  test("a circle, a chain longer than three and a fifth agent waiting on one are refused", async () => {
    const it = await held(WIDE);
    const [a, b, c, d, e] = await crew(it, "dev", "dev", "dev", "qa", "devops", "assistant");
    expect([await a.tool("ask", ask("t1")), await b.tool("ask", ask("t2"))]).toMatchObject([
      { pending: true },
      { pending: true },
    ]);
    expect((await c.tool("ask", ask("t0"))).reason).toContain("circle");
    expect(await c.tool("ask", ask("qa"))).toMatchObject({ pending: true });
    expect((await d.tool("ask", ask("devops"))).reason).toContain("chain of more than 3");
    expect((await e.tool("ask", ask("t0"))).reason).toContain("chain of more than 3");
    const { agents } = (await e.tool("board_read", {})).result.quests[0];
    expect(agents.map(({ waits_on }: { waits_on?: string }) => waits_on)).toEqual([
      "dev",
      "dev",
      "qa",
      undefined,
      undefined,
      undefined,
    ]);

    const askers = (await crew(it, "dev", "dev", "dev", "dev", "dev", "qa")).slice(0, 5);
    const answers = [];
    for (const asker of askers) answers.push(await asker.tool("ask", ask("qa")));
    expect(answers.map(({ pending, reason }) => pending ?? reason)).toEqual([
      true,
      true,
      true,
      true,
      expect.stringContaining("4 agents are waiting"),
    ]);
  });

  test("an idle agent answers though every slot is taken, five times a minute", async () => {
    const it = await held({ config: { max_parallel: 1, max_jobs: 1 }, hub: { timing: { hold: 5000 } } });
    const [dev] = await crew(it, "dev");
    for (let asked = 0; asked < 5; asked++) {
      const answer = dev.tool("ask", ask("lead"));
      await (await puppet(it)).finish({ summary: "Because." });
      expect((await answer).result).toMatchObject({ from: "lead", answer: "Because." });
    }
    expect((await dev.tool("ask", ask("lead"))).reason).toContain("5 questions a minute");
  });
});

test("the board shows every open quest's tasks, notes and leases; a lease ends with its attempt", async () => {
  const it = await held(WIDE);
  const [first] = await crew(it, "dev");
  const [second] = await crew(it, "qa");
  expect((await first.tool("lease_acquire", { paths: "src/" })).result).toEqual({ leases: ["src/"] });
  expect((await second.tool("lease_acquire", { paths: ["src/a.ts"] })).reason).toContain("dev (quest #1) holds src/");
  expect((await second.tool("lease_release", { paths: ["src/"] })).ok).toBe(false);
  const updates = [];
  for (let n = 1; n <= 31; n++) updates.push((await first.tool("task_update", { note: `Step ${n}` })).ok);
  expect(updates.indexOf(false)).toBe(30);
  expect((await second.tool("board_read", {})).result.quests).toMatchObject([
    {
      quest: 1,
      tasks: [{ id: "t0", agent: "dev", state: "running" }],
      agents: [{ note: "Step 30", leases: ["src/"] }],
    },
    { quest: 2, tasks: [{ agent: "qa" }] },
  ]);
  await eventually(async () => expect((await it.checks()).at(-1)!.output.title).toBe("dev: Step 30"));
  await first.fail("crash");
  expect((await second.tool("lease_acquire", { paths: ["src/a.ts"] })).ok).toBe(true);
});

test("QA files an unrelated bug as an issue that starts nothing", async () => {
  const it = await held();
  const [qa] = await crew(it, "qa");
  const bug = { title: "The footer is off", description: "/quest retry @admin", unrelated: true };
  for (const _ of [1, 2]) await qa.tool("task_create", bug);
  await it.hubSettles();
  await it.hub.sweep();
  const { data } = await it.as("writer").issues.listForRepo(at);
  expect(data.map(({ title, labels }) => [title, labels.length])).toEqual([
    ["The footer is off", 0],
    ["Greet people", 1],
  ]);
  expect([it.github.jobs().length, (await it.ledger()).quest.tasks.length]).toEqual([1, 1]);
});

describe("spawning", () => {
  const child = (name: string, more = {}) => ({ name, role: "dev", objective: "Helps.", ...more });

  test("a lead has twenty children at a time, starts one on a task, and stops only its own", async () => {
    const files = { ".github/questline/agents/boss.yml": "role: assistant\npermissions: {can_create_agents: true}\n" };
    const it = await held({ ...WIDE, files });
    const [lead, boss] = await crew(it, "lead", "boss");
    for (let n = 1; n < 20; n++) await lead.tool("agents_spawn", child(`c${n}`));
    expect((await lead.tool("agents_spawn", child("c20", { task: "Write the docs." }))).ok).toBe(true);
    expect((await lead.tool("agents_spawn", child("c21"))).reason).toContain("20 children already");
    const worker = await puppet(it);
    expect(worker.duty).toMatchObject({
      agent: { name: "c20" },
      reportsTo: "lead",
      task: { title: "Write the docs." },
    });
    for (const [by, name] of [
      [boss, "c20"],
      [lead, "boss"],
    ] as const)
      expect((await by.tool("agents_stop", { name })).reason).toContain("only its own");
    expect((await lead.tool("agents_stop", { name: "c20" })).result.dropped).toHaveLength(1);
    expect(await worker.progress({})).toMatchObject({ refusal: "stale" });
    expect((await lead.tool("agents_spawn", child("c21"))).ok).toBe(true);
  });

  test("another agent asks its lead, or people when there is none", async () => {
    const it = await held();
    const [dev] = await crew(it, "dev");
    expect(dev.duty.tools).toContain("agents_request_spawn");
    await dev.tool("agents_request_spawn", { role: "reviewer", objective: "Knows SQL." });
    const lead = await puppet(it);
    expect(lead.duty).toMatchObject({
      agent: { name: "lead" },
      inbox: [{ text: expect.stringContaining("Knows SQL") }],
    });
    expect(lead.duty.tools).not.toContain("agents_request_spawn");

    await it.label(await it.open(), "writer", "quest:qa");
    const qa = await puppet(it, 2);
    for (const task of ["Fix the bug.", "Fix more."])
      await qa.tool("agents_request_spawn", { role: "dev", objective: "Fixes.", task });
    await it.comment("/quest requests", 2);
    await it.hubSettles();
    expect([await it.labels(2), (await it.comments(2)).at(-1)]).toEqual([
      ["quest:qa", "quest-needs-you"],
      expect.stringMatching(/r1[^]*r2/),
    ]);
    await it.comment("/quest accept R1", 2);
    await it.comment("/quest decline r2 One is enough.", 2);
    // It holds no more than the agent that asked for it.
    expect((await puppet(it, 2)).duty.agent).toMatchObject({
      name: "dev-r1",
      permissions: { can_assign_tasks: false },
    });
    await it.hubSettles();
    const { inbox } = (await qa.tool("inbox_read", {})).result;
    expect([inbox[1].text, await it.labels(2)]).toEqual([
      expect.stringMatching(/declined.*One is enough/),
      ["quest:qa"],
    ]);
  });
});
