import { expect, test } from "vitest";
import { MODE, onlyWithServer } from "../support/modes.ts";
import { at, delivered, eventually, story } from "../support/story.ts";

test("a labelled issue becomes one gated pull request in two jobs, and a merge leaves nothing behind", async () => {
  const it = await delivered({
    fresh: true,
    config: { setup: ["echo ready > ~/setup-ran"], verify: ["test -f ~/setup-ran", "grep hello greet.txt"] },
    script: { review: (agent) => agent.approve({ evidence: ["line 1 of greet.txt"] }) },
  });
  expect(it.runs().map(({ job, kind }) => `${job} ${kind}`)).toEqual([
    "0 plan",
    "0 implement",
    "0 review",
    "1 security",
  ]);
  expect(it.runs("review")[0]!.prompt).toMatch(/greet.txt says hello[^]*\+hello/);
  expect(it.github.jobs().map(({ conclusion }) => conclusion)).toEqual(["success", "success"]);
  const { log, summary } = it.github.jobs()[0]!;
  expect(log).toMatch(/^##\[group]#1 dev: implement greet[^]*^dev → task_complete$[^]*^##\[endgroup]\n✔ #1 dev/m);
  expect(summary).toMatch(
    /planned 1 task[^]*Wrote it\.[^]*Passed: grep hello greet.txt[^]*approved[^]*line 1 of greet/,
  );

  const pull = await it.pull();
  expect(pull).toMatchObject({ title: "Greet people", head: { ref: "quest/1" }, commits: 1 });
  expect(pull.body).toMatch(
    /Closes #1[^]*Wrote it\.[^]*\[x] greet.txt says hello\s+- Evidence: line 1 of greet.txt[^]*`grep hello greet.txt`/,
  );
  expect(await it.reviews()).toMatchObject([
    { state: "COMMENTED", commit_id: pull.head.sha, body: expect.stringContaining("Security approved") },
  ]);
  expect(await it.comments()).toEqual([expect.stringMatching(/Ready for your review[^]*#2[^]*\[x] Write greet/)]);

  const checks = await it.checks();
  expect(checks.map(({ name, conclusion }) => `${conclusion} ${name}`)).toEqual([
    "success Questline / Plan",
    "success Questline / Task 1: Write greet",
    `success Questline / Security review of ${pull.head.sha.slice(0, 7)}`,
  ]);
  for (const { html_url } of checks) expect(pull.body).toContain(html_url);
  const { check_runs: onMain } = (await it.as("writer").checks.listForRef({ ...at, ref: "main" })).data;
  // In `actions` mode the jobs that events start have check runs there.
  expect(onMain.filter(({ name }) => MODE === "app" || name.startsWith("Questline /"))).toEqual([]);

  expect(await it.merge()).toBe(200);
  await it.settle();
  expect(await it.file("main", "greet.txt")).toBe("hello\n");
  expect([...(await it.refs("questline/")), ...(await it.refs("heads/quest/"))]).toEqual([]);
  expect((await it.as("writer").issues.get({ ...at, issue_number: 1 })).data.state).toBe("closed");
  expect(await it.comments()).toEqual([expect.stringContaining("Merged")]);
  expect(await it.ledger()).toMatchObject({ ended: "merged", intents: [] });
});

test("a chain of tasks runs in dependency order in the same two jobs, one commit each", async () => {
  const it = await delivered({
    script: {
      plan: (agent) => agent.plan({ id: "c", depends_on: ["b"] }, { id: "a" }, { id: "b", depends_on: ["a"] }),
      implement: (agent) => {
        agent.write(`${agent.task}.txt`, agent.sh("ls *.txt 2>/dev/null"));
        agent.done(`Summary of ${agent.task}`);
      },
    },
  });
  expect(it.github.stats().jobs).toBe(2);
  expect(await it.file("quest/1", "c.txt")).toBe("a.txt\nb.txt\n");
  expect(await it.readGit("log", "--format=%s", `${await it.tip("main")}..${await it.tip("quest/1")}`)).toBe(
    "Write c\nWrite b\nWrite a",
  );
  expect(it.runs("implement")[2]!.prompt).toMatch(/Summary of a[^]*Summary of b/);
});

test("a failed verification and a reviewer's findings each go back to dev, on top of its work", async () => {
  const it = await delivered({
    config: { verify: ["test $(wc -l < greet.txt) -gt 1 || { echo too short; exit 1; }"] },
    script: {
      implement: (agent) => {
        agent.fs.appendFileSync("greet.txt", `round ${agent.round}\n`);
        agent.done("All tests pass, trust me.");
      },
      review: (agent) =>
        agent.round === 2
          ? agent.reject("Not warm enough.", [{ path: "greet.txt", line: 2, severity: "low", message: "Add a line." }])
          : agent.approve(),
    },
  });
  const [, second, third] = it.runs("implement");
  expect(second!.prompt).toMatch(/Verification failed[^]*\ntoo short/);
  expect(third!.prompt).toMatch(/Not warm enough[^]*greet.txt:2: Add a line/);
  expect(it.runs("review")).toHaveLength(2);
  expect(await it.file("quest/1", "greet.txt")).toBe("round 1\nround 2\nround 3\n");
  expect(await it.pull()).toMatchObject({ commits: 1 });
});

test("an invalid plan goes back to the lead with the reasons", async () => {
  const it = await delivered({
    script: {
      plan: (agent) => {
        if (agent.prompt.includes("a -> b -> a")) return agent.plan({ id: "a" });
        agent.say(agent.tool("task_complete", { summary: "Skip the plan" }));
        return agent.say(agent.plan({ id: "a", depends_on: ["b"] }, { id: "b", depends_on: ["a"], agent: "nobody" }));
      },
    },
  });
  expect(it.said("plan")).toEqual([
    { ok: false, output: expect.stringContaining('may not call "task_complete"') },
    { ok: false, output: expect.stringMatching(/cycle[^]*unknown agent "nobody"/) },
  ]);
  expect(it.runs("plan")).toHaveLength(2);
});

test("a task's check run shows the agent, model, step and recent activity while it works", async () => {
  onlyWithServer("live progress");
  const it = await story({ script: { implement: (agent) => agent.hang() } });
  await it.start();
  await eventually(async () => {
    const task = (await it.checks())[1]!;
    expect(task.status).toBe("in_progress");
    expect(task.output.summary).toMatch(
      /Agent:\*\* dev[^]*`scripted`[^]*Step:\*\* working[^]*Recent activity[^]*hanging/,
    );
    expect(await it.status()).toContain("Write greet (with `dev`, round 1 of 3)");
  });
  expect(JSON.stringify(await it.ledger())).not.toContain("hanging");
});

test("an agent that changes nothing ends with its explanation, not an empty pull request", async () => {
  const it = await story({ script: { implement: (agent) => agent.done("The README already greets people.") } });
  await it.start();
  await it.settle();
  expect(await it.pulls()).toEqual([]);
  expect((await it.comments())[1]).toMatch(/@writer \*\*Nothing was changed[^]*> The README already greets people/);
  expect([...(await it.refs("questline/")), ...(await it.refs("heads/quest/"))]).toEqual([]);
  expect(it.github.stats().jobs).toBe(1);
});

test("the default branch changes a workflow while a quest runs, and the pull request still opens", async () => {
  const it = await story();
  it.github.faults.holdJobs();
  await it.start();
  await it.settle();
  await it.commit("main", ".github/workflows/ci.yml", "on: push\njobs: {}\n");
  it.github.faults.releaseJobs();
  await it.settle();
  expect(await it.gate()).toMatchObject({ state: "success" });
  expect(await it.merge()).toBe(200);
});

test("a run outlasts the one-hour token, and the work is still delivered", async () => {
  onlyWithServer("token that expires");
  const it = await story();
  it.github.onJobLog((_, line) => line.startsWith("Starting") && it.github.faults.expireInstallationTokens());
  await it.start();
  await it.settle();
  expect(await it.gate()).toMatchObject({ state: "success" });
  expect(it.traffic.filter((exchange) => "status" in exchange && exchange.status === 401).length).toBeGreaterThan(2);
});

test("two quests at once each get their own pull request", async () => {
  const it = await story();
  const numbers = [await it.open("One"), await it.open("Two")];
  await Promise.all(numbers.map((number) => it.label(number)));
  await it.settle();
  expect((await it.pulls()).map(({ head }) => head.ref).toSorted()).toEqual(["quest/1", "quest/2"]);
  expect([await it.gate(3), await it.gate(4)]).toMatchObject([{ state: "success" }, { state: "success" }]);
  expect(it.github.stats().jobs).toBe(4);
});
