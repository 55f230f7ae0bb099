// What is particular to `actions` mode. The other stories run in it too, with STORY_MODE=actions.
import { unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { CLOCK_FILE, GATE, WORKFLOW_FILE, WORKFLOW_PATH } from "../../core/names.ts";
import { INTERRUPTED } from "../support/script.ts";
import { at, delivered, eventually, rested, type Story, story } from "../support/story.ts";

const mode = "actions";
const CI = "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: [{ run: 'true' }]\n";

const started = (it: Story) => it.github.jobs().filter(({ startedAt }) => startedAt !== undefined);
const namesOf = (it: Story) => started(it).map(({ name }) => name.replace("questline/", ""));

test("with GITHUB_TOKEN alone, a chain of tasks takes five jobs, and other events start no runner", async () => {
  const it = await delivered({
    mode,
    files: { ".github/workflows/ci.yml": CI },
    script: { plan: (agent) => agent.plan({ id: "a" }, { id: "b", depends_on: ["a"] }) },
  });
  expect(namesOf(it)).toEqual(["hub", "work", "hub", "work", "hub"]);
  expect(started(it).at(-1)!.log).toContain("Brought up to date: #1");
  const pull = await it.pull();
  const { statuses } = (await it.as("writer").repos.getCombinedStatusForRef({ ...at, ref: pull.head.sha })).data;
  expect([statuses, pull.body]).toMatchObject([
    [{ context: GATE, state: "success" }],
    expect.stringContaining("Approve workflows to run"),
  ]);

  const other = await it.open("Unrelated");
  for (const label of ["bug", "question"]) await it.label(other, "writer", label);
  await it.comment("Thanks!", other);
  await it.comment("Looking forward to it.", 1);
  await it.as("writer").issues.update({ ...at, issue_number: other, state: "closed" });
  await it.branch("notes");
  await it.commit("notes", "notes.txt", "notes\n");
  await it.settle();
  expect(started(it)).toHaveLength(5);

  expect(await it.merge()).toBe(200);
  await it.settle();
  expect([await it.file("main", "b.txt"), await it.refs("questline/")]).toEqual(["hello\n", []]);
  const { writes } = it.github.stats();
  await it.sweep();
  // The clock's dispatch.
  expect([it.github.stats().writes, namesOf(it).slice(-2)]).toEqual([writes + 1, ["clock", "hub"]]);
});

test("with the schedule disabled, as GitHub does when idle, a label starts a quest and an email answers it", async () => {
  const it = await story({
    mode,
    script: {
      implement: (agent) => {
        if (!agent.prompt.includes("Turquoise")) return agent.tool("ask", { to: "human", question: "Which colour?" });
        agent.write("colour.txt", "turquoise\n");
        return agent.done();
      },
    },
  });
  expect(await it.file("main", WORKFLOW_PATH)).not.toContain("schedule");
  await it.as("admin").actions.disableWorkflow({ ...at, workflow_id: CLOCK_FILE });
  await it.start();
  await it.settle();
  await it.comment("Turquoise.\r\n\r\nOn Monday, github-actions[bot] wrote:\r\n\r\n> Which colour?");
  await it.settle();
  expect(await it.gate()).toMatchObject({ state: "success" });
});

test("the clock's hub job looks at open pull requests that have not changed", async () => {
  const it = await story({ mode, config: { gate: { scope: "quests" } } });
  await it.branch("mine");
  await it.commit("mine", "mine.txt", "mine\n");
  await it.openPull("mine");
  await it.settle();
  const before = it.traffic.length;
  await it.sweep();
  expect(it.traffic.slice(before)).toContainEqual(
    expect.objectContaining({ path: "/repos/acme/app/pulls", query: expect.objectContaining({ state: "open" }) }),
  );
});

test("CI waits for the click, and its failure then wakes the hub for a repair", async () => {
  const it = await rested({
    mode,
    runCi: true,
    files: { ".github/workflows/ci.yml": CI.replace("'true'", "'false'") },
  });
  expect(namesOf(it)).not.toContain("test");
  await fetch(`${it.github.apiUrl}/_local/approve-runs`, { method: "POST" });
  await it.settle();
  expect([namesOf(it).includes("test"), it.runs("implement").length > 1]).toEqual([true, true]);
});

test("`merge: auto` does not take another service's check for the CI that still waits for its click", async () => {
  const it = await rested({ mode, runCi: true, config: { merge: "auto" }, files: { ".github/workflows/ci.yml": CI } });
  const sha = await it.tip("quest/1");
  await it.as("writer").repos.createCommitStatus({ ...at, sha, context: "preview", state: "success" });
  await it.settle();
  expect((await it.pull()).merged).toBe(false);
  await fetch(`${it.github.apiUrl}/_local/approve-runs`, { method: "POST" });
  await it.settle();
  expect((await it.pull()).merged).toBe(true);
});

test("a concurrency group drops the run that carried a command, and the next run finds the command", async () => {
  const it = await rested({ mode, config: { approve_plan: "always" } });
  const busy = Promise.withResolvers<void>();
  let hasRead = false;
  // The first hub job has read the comments, and stays in its reply.
  const release = it.github.faults.beforeRequest(async ({ method, path }) => {
    if (method !== "POST" || !path.endsWith("/reactions")) return;
    hasRead = true;
    await busy.promise;
  });
  await it.comment("/quest status");
  await eventually(() => expect(hasRead).toBe(true));
  const hubs = () => it.github.jobs().filter(({ name }) => name === "questline/hub");
  const before = hubs().length;
  const approval = await it.comment("/quest approve");
  await eventually(() => expect(hubs()).toHaveLength(before + 1));
  await it.comment("/quest status", await it.open("Unrelated"));
  await eventually(() => expect(hubs()[before]).toMatchObject({ conclusion: "cancelled" }));
  expect(hubs()[before]!.startedAt).toBeUndefined();
  release();
  busy.resolve();
  await it.settle();
  expect([await it.reactions(approval), await it.gate()]).toMatchObject([["+1"], { state: "success" }]);
});

test("no work is lost: a pause stops the worker, and a later hub job replays its last checkpoint", async () => {
  const it = await story({ mode, script: INTERRUPTED });
  await it.start();
  await it.hanging();
  await it.comment("/quest pause");
  await it.settle();
  expect(await it.status()).toContain("Paused");
  await it.comment("/quest resume");
  await it.settle();
  expect([await it.file("quest/1", "half.txt"), it.runs("plan").length]).toEqual(["half\n", 1]);
});

test("a question to another agent ends the run, and the answer comes with the next attempt", async () => {
  const it = await delivered({
    mode,
    config: { max_parallel: 1 },
    script: {
      plan: (agent) => agent.plan({ id: "tests", agent: "qa" }, { id: "api", agent: "dev" }),
      implement: (agent) => {
        if (agent.task === "api") {
          if (agent.prompt.includes("Which port?")) agent.tool("msg_reply", { id: "m1", text: "Port 8080." });
          agent.write("api.txt", "api\n");
          return agent.done();
        }
        const [port] = /(?<=Port )\d+/.exec(agent.prompt) ?? [];
        agent.write(port ? "port.txt" : "half.txt", port ?? "half");
        return port ? agent.done() : agent.tool("ask", { to: "dev", question: "Which port?" });
      },
    },
  });
  expect([await it.file("quest/1", "half.txt"), await it.file("quest/1", "port.txt")]).toEqual(["half", "8080"]);
});

describe("a journal is not trusted", () => {
  test("one from a workflow that was changed on a branch approves nothing", async () => {
    const it = await story({ mode });
    await it.branch("forged");
    const workflow = await it.file("main", WORKFLOW_PATH);
    const lie = `GITHUB_WORKFLOW_REF: "acme/app/${WORKFLOW_PATH}@refs/heads/main"`;
    await it.commit("forged", WORKFLOW_PATH, workflow.replace(/^( +)env:\n/m, `$&$1  ${lie}\n`));
    // The hub's dispatch of the security review is lost, and a writer's takes its place.
    let dispatches = 0;
    it.github.faults.beforeRequest(async ({ path }) => {
      if (!path.endsWith("/dispatches") || ++dispatches !== 2) return;
      it.github.faults.failRequest({ path: /dispatches$/, status: 502 });
      const inputs = { attempt: (await it.ledger()).jobs.at(-1).attempt };
      await it
        .as("writer")
        .actions.createWorkflowDispatch({ ...at, workflow_id: WORKFLOW_FILE, ref: "forged", inputs });
    });
    await it.start();
    await it.settle();
    expect(started(it).filter(({ log }) => /is not used: Only a dispatched run/.test(log))).not.toEqual([]);
    expect([it.runs("security").length, (await it.ledger()).reviews.length]).toEqual([2, 1]);
  });

  test("it holds no credential that an agent wrote, since an artifact is as public as the repository", async () => {
    const it = await rested({
      mode,
      config: { max_rounds: 1 },
      script: {
        implement: (agent) => {
          const token = ["ghp", "a1B2".repeat(9)].join("_");
          agent.write("a.txt", `${token}\n`);
          agent.done(`I used ${token}.`);
        },
      },
    });
    const { actions } = it.as("writer");
    const run_id = started(it).find(({ name }) => name === "questline/work")!.runId;
    let all = "";
    for (const { id } of (await actions.listWorkflowRunArtifacts({ ...at, run_id })).data.artifacts) {
      const zip = await actions.downloadArtifact({ ...at, artifact_id: id, archive_format: "zip" });
      all += Buffer.concat(Object.values(unzipSync(new Uint8Array(zip.data as ArrayBuffer)))).toString();
    }
    const files = [...all.matchAll(/"content":"(.*?)"/g)].map(([, content]) => atob(content!));
    expect([files[0], all.includes("I used SECRET_REMOVED"), all.includes("a1B2")]).toEqual([
      "SECRET_REMOVED\n",
      true,
      false,
    ]);
  });
});

test("a person's pull request only wakes the hub, whose gate then holds for that commit alone", async () => {
  const it = await story({ mode });
  await it.branch("mine");
  await it.commit("mine", "mine.txt", "mine\n");
  await it.openPull("mine");
  await it.settle();
  expect([namesOf(it), await it.gate(1)]).toMatchObject([["wake", "hub", "work", "hub"], { state: "success" }]);
  await it.commit("mine", "more.txt", "more\n");
  expect(await it.merge(1)).toBe(405);
  await it.settle();
  expect([it.runs("security").length, await it.merge(1)]).toEqual([2, 200]);
});

test("with an App's key the gate is the App's check, which a writer's status cannot stand in for", async () => {
  const it = await rested({
    mode,
    withApp: true,
    files: { ".github/workflows/ci.yml": CI },
  });
  expect([await it.gate(), (await it.pull()).body]).toMatchObject([
    { state: "success" },
    expect.not.stringContaining("Approve workflows"),
  ]);
  expect(it.traffic.filter((each) => "caller" in each && each.caller === "job" && each.isWrite)).toEqual([]);
  expect(started(it).filter(({ log }) => log.includes("PRIVATE KEY"))).toEqual([]);

  const sha = await it.commit("quest/1", "late.txt", "late\n");
  await it.as("writer").repos.createCommitStatus({ ...at, sha, context: GATE, state: "success" });
  expect(await it.merge()).toBe(405);
  await it.settle();
  expect(await it.merge()).toBe(200);
});
