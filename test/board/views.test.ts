// What the board shows of a quest, and what its buttons do.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { commentFor } from "../../app/board/commands.ts";
import { firstDay } from "../../app/board/overview.ts";
import { passagesOf, plainOf } from "../../app/board/passages.ts";
import { quoted } from "../../app/wording/text.ts";
import { parseCommand } from "../../core/commands.ts";
import { LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";
import { visibleText } from "../../core/visible-text.ts";
import { crew, puppet } from "../support/puppet.ts";
import { eventually, held } from "../support/story.ts";
import { QUEST, signedIn, TEAM } from "./visitors.ts";

test("a quest's page has its leases, threads, waits and spend, and the team shows who is busy", async () => {
  const it = await held({ config: { budget: { cost_usd: 10 } } });
  const [dev, qa, devops] = await crew(it, "dev", "qa", "devops");
  const call = await signedIn(it);
  await dev.tool("lease_acquire", { paths: ["src/api"] });
  await dev.progress({ usage: { tokens: 900, costUsd: 2.5 } });
  await dev.tool("msg_send", { to: "qa", text: "The API is frozen." });
  await qa.tool("msg_reply", { id: "m1", text: "Thanks." });
  await devops.tool("ask", { to: "human", question: "Which region?" });
  await devops.asked();
  await it.hubSettles();

  expect(await call(QUEST)).toMatchObject({
    state: "needs_you",
    needs: [{ kind: "question", id: "q1", agent: "devops", text: "Which region?" }],
    agents: [{ agent: "dev", leases: ["src/api"] }, { agent: "qa" }],
    waits: [{ who: "devops (t2)", on: "a person" }],
    threads: [[{ from: "dev (t0)", text: "The API is frozen." }, { text: "Thanks." }]],
    budget: expect.arrayContaining([{ measure: "cost_usd", spent: 2.5, cap: 10 }]),
    commands: ["answer", "pause", "cancel"],
  });
  expect((await call("board")).quests[0].spent).toMatchObject({ tokens: 900, cost_usd: 2.5 });
  const { agents } = await call(TEAM);
  expect(
    Object.fromEntries(agents.map(({ name, presence, load }) => [name, [presence, load.running, load.queued]])),
  ).toMatchObject({
    lead: ["idle", 0, 0],
    dev: ["working", 1, 0],
    devops: ["waiting", 0, 0],
  });
});

test("pause, resume, cancel and retry are the comment commands", async () => {
  const it = await held();
  await puppet(it, await it.start());
  const call = await signedIn(it);
  const states = [];
  for (const command of ["pause", "resume", "cancel", "retry"]) {
    expect((await call(QUEST, { command, run: 1, approval: "" })).url).toContain("#issuecomment-");
    await it.hubSettles();
    states.push((await call(QUEST)).state);
  }
  expect(states).toEqual(["paused", "working", "finished", "working"]);
  expect((await call(QUEST, { command: "resume", run: 1, approval: "" })).status).toBe(409);
});

test("an approval is for the plan that the viewer saw, even if its comment arrives after the next plan", async () => {
  const it = await held({ config: { approve_plan: "always" } });
  await (await puppet(it, await it.start())).plan({ id: "mild" });
  const call = await signedIn(it);
  const { run, approval } = await call(QUEST);
  await call(QUEST, { command: "revise", text: "Be bolder.", run, approval });
  await (await puppet(it)).plan({ id: "wild" });

  expect((await call(QUEST, { command: "approve", run, approval })).status).toBe(409);
  await it.comment(`/quest approve ${approval}`);
  await eventually(async () => expect((await it.comments()).at(-1)).toContain("has changed since you saw it"));
  const seen = await call(QUEST);
  expect([seen.needs[0].kind, seen.graph.map(({ id }) => id)]).toEqual(["plan", ["wild"]]);
  await call(QUEST, { command: "approve", run, approval: seen.approval });
  expect((await puppet(it)).duty.kind).toBe("implement");
});

test("usage is totalled by agent, model and outcome, with gate reviews, and adds up to what the budget counted", async () => {
  const it = await held();
  const used = (model: string, tokens: number, costUsd: number | null) => ({ model, usage: { tokens, costUsd } });
  const worker = await puppet(it, await it.start());
  const call = await signedIn(it);
  expect((await call("usage")).by.agent).toEqual([]);
  await worker.finish({ tasks: [{ id: "a", title: "A", description: "A" }] }, undefined, used("big", 1000, 1.5));
  await worker.fail("crash", {}, used("small", 200, null));
  await worker.progress(used("small", 30, 0.25));
  await it.comment("/quest cancel");
  await it.branch("mine");
  await it.commit("mine", "a.txt", "a\n");
  const judge = await puppet(it, (await it.openPull("mine")).number);
  await judge.finish({ verdict: "approve", summary: "Fine." }, undefined, used("big", 500, 0.5));
  await it.hubSettles();

  const { total, by } = await call("usage?since=2d");
  const tokens = (group: string) => Object.fromEntries(by[group].map((row) => [row.name, row.tokens]));
  expect(["repository", "agent", "model", "outcome", "result"].map(tokens)).toEqual([
    { "acme/app": 1730 },
    { lead: 1000, dev: 230, security: 500 },
    { big: 1500, small: 230 },
    { cancelled: 1230, "gate review": 500 },
    { done: 1000, crash: 200, interrupted: 30, approved: 500 },
  ]);
  expect(total).toEqual({ agent_runs: 4, tokens: 1730, cost_usd: 2.25, runner_minutes: 2, unpriced: 1 });
  expect(by.outcome[0]).toEqual({ name: "cancelled", ...(await it.ledger()).spent });
});

test("what needs a person comes first, a damaged ledger shows as such, and only changed ledgers are read again", async () => {
  const it = await held();
  const numbers = [await it.start("Stuck"), await it.start("Busy"), await it.start("Damaged")];
  await (await puppet(it, numbers[0])).fail("setup", { detail: "npm <ci> failed" });
  await it.hubSettles();
  await it.hub.close();
  await it.startHub();
  const call = await signedIn(it);
  const rows = async () => (await call("board")).quests.map(({ number, state }) => [number, state]);
  expect(await rows()).toEqual([
    [1, "needs_you"],
    [3, "working"],
    [2, "working"],
  ]);
  expect(await call(QUEST)).toMatchObject({
    commands: ["pause", "retry", "cancel"],
    details: expect.arrayContaining([{ kind: "output", parts: [{ text: "npm <ci> failed" }] }]),
  });

  await it.hubSettles();
  await it.commit(LEDGER_BRANCH, ledgerPath(3), "{");
  const before = it.traffic.length;
  expect(await rows()).toEqual([
    [1, "needs_you"],
    [3, "needs_you"],
    [2, "working"],
  ]);
  await rows();
  const asked = it.traffic.slice(before).filter((each) => each.caller === "user");
  expect(asked.map(({ requestBody }) => requestBody?.query.match(/Blob/g)?.length ?? 0)).toEqual([0, 0, 1, 0]);
  expect((await call("repositories/acme/app/quests/3")).message).toMatch(/not JSON.*\/quest restore/);
});

test("a new agent that the loader would refuse, or whose name is taken, opens nothing; a repeat opens no second pull request", async () => {
  const it = await held({ files: { ".github/questline/agents/Docs.YAML": "role: assistant\n" } });
  const call = await signedIn(it);
  const agent = { name: "no", role: "dev", objective: "yes", prompt: "line\n---\nrole: security" };
  const refused = [
    await call(TEAM, { ...agent, name: "docs" }),
    await call(TEAM, { ...agent, name: "Security" }),
    await call(TEAM, { ...agent, name: "../.." }),
    await call(TEAM, { ...agent, permissions: { max_subtask_depth: 99 } }),
  ];
  expect([refused.map(({ status }) => status), await it.pulls()]).toEqual([[409, 409, 422, 422], []]);
  expect([(await call(TEAM, agent)).pull, (await call(TEAM, agent)).pull]).toEqual([1, 1]);
  const path = ".github/questline/agents/no.yml";
  await it.commit("main", path, await it.file((await it.pull()).head.ref, path));
  expect((await call(TEAM)).agents).toContainEqual(
    expect.objectContaining({ name: "no", role: "dev", objective: "yes" }),
  );
  await call(TEAM, { ...agent, name: "dev" });
  expect((await it.pulls()).map(({ body }) => body).join()).toContain("`dev` replaces the built-in agent");
});

test("typed text reaches the agent whole, and is never a command of its own", async () => {
  const pieces = [
    "/quest cancel",
    "/deploy",
    "\n",
    "\n\n",
    "```",
    "<!--",
    "-->",
    "<T>",
    "@ann",
    "a",
    " ",
    "\n-- \n",
    "[x](y z)",
    "|",
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((parts) => `${parts.join("")}z`);
  const squeezed = (text: string) => text.replace(/\s/g, "");
  await fc.assert(
    fc.property(texts, (text) => {
      const body = commentFor("answer", "q1", text);
      const { name, text: rest } = parseCommand(body)!;
      expect([name, /^\s*\/(quest|deploy)\b(?!\/)|\W@ann/m.test(body.slice(1))]).toEqual(["answer", false]);
      expect(squeezed(visibleText(rest.replace(/^q1\s+/, "")))).toContain(squeezed(text));
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(() => commentFor("answer", "q1", `a\n${"_".repeat(30)}\nb`)).toThrow("cut your text short");
});

test("an agent's words in the hub's explanation come out as typed, and only the repository's links stay links", () => {
  const said = "**a** <b> [c](d) 2*3*4 @ann";
  const text = `**Next:** [see](https://host/acme/app/pull/1) [not](https://example.com)\n\n${quoted(said)}`;
  const [own, quote] = passagesOf(text, "https://host/acme/app");
  expect(own!.parts.filter(({ url }) => url)).toEqual([{ text: "see", url: "https://host/acme/app/pull/1" }]);
  expect([own!.parts[0]!.text, quote]).toEqual(["Next: ", { kind: "quote", parts: [{ text: said }] }]);
});

test.each([
  ["**Say hello**", "Say hello"],
  ["**Match `**/*.ts` and 2**8**: It failed.", "Match **/*.ts and 2**8: It failed."],
  ["- **high**: 2**8 is too small", "high: 2**8 is too small"],
])("the hub's own bold in %j leaves no asterisks behind", (text, shown) => expect(plainOf(text)).toBe(shown));

test("a period is read as people type it", () => {
  const dayFor = (since: string) => firstDay(since, Date.parse("2027-03-10T12:00Z"));
  expect(["1d", " 2 Weeks", "2027-02", "2027-02-28", "ALL"].map(dayFor)).toEqual([
    "2027-03-10",
    "2027-02-25",
    "2027-02-01",
    "2027-02-28",
    null,
  ]);
  for (const bad of ["2027-02-30", "0d", "soon", ""]) expect(() => dayFor(bad)).toThrow("Give days or weeks");
});

test("a spawn request needs a person, and accepting it on the board puts the agent on the team", async () => {
  const it = await held();
  await it.label(await it.open(), "writer", "quest:qa");
  await (await puppet(it)).tool("agents_request_spawn", { role: "dev", objective: "Fixes.", task: "Fix the bug." });
  const call = await signedIn(it);
  const { state, needs, run, approval } = await call(QUEST);
  expect([state, needs]).toMatchObject(["needs_you", [{ kind: "request", id: "r1", agent: "qa" }]]);
  expect((await call(QUEST, { command: "accept", id: "r2", run, approval })).status).toBe(409);
  await call(QUEST, { command: "accept", id: "r1", run, approval });
  await puppet(it);
  expect((await call(TEAM)).agents.at(-1)).toMatchObject({ name: "dev-r1", objective: "Fixes.", presence: "working" });
});
