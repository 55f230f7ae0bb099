import { setTimeout as sleep } from "node:timers/promises";
import { unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { onlyWithServer } from "../support/modes.ts";
import { agentSource, INTERRUPTED } from "../support/script.ts";
import { at, delivered, eventually, story } from "../support/story.ts";

type Story = Awaited<ReturnType<typeof story>>;

async function outcome(it: Story) {
  const pulls = await it.pulls();
  return {
    jobs: it.github.jobs().length,
    agents: it.runs().length,
    comments: (await it.comments()).length,
    pulls: pulls.length,
    reviews: (await it.reviews()).length,
    gate: (await it.gate())?.state,
    checks: (await it.checks()).map(({ conclusion }) => conclusion),
  };
}
const ONCE = {
  jobs: 2,
  agents: 4,
  comments: 1,
  pulls: 1,
  reviews: 1,
  gate: "success",
  checks: ["success", "success", "success"],
};

describe("events are hints", () => {
  test("when every event arrives twice there is one quest, one job at a time and one pull request", async () => {
    const it = await story();
    it.github.faults.webhooks(() => "twice");
    await it.start();
    await it.settle();
    expect(await outcome(it)).toEqual(ONCE);
  });

  test("with every event lost the sweep starts and ends the quest, and the events arriving late change nothing", async () => {
    const it = await story();
    it.github.faults.webhooks(() => "hold");
    await it.start();
    await it.sweep();
    expect(await outcome(it)).toEqual(ONCE);
    await it.merge();
    await it.sweep();
    expect(await it.refs("questline/")).toEqual([]);

    const ledger = await it.tip("questline/ledger");
    await it.github.faults.releaseHeld("reverse");
    await it.settle();
    expect(await it.tip("questline/ledger")).toBe(ledger);
    expect(await it.comments()).toEqual([expect.stringContaining("Merged")]);
  });

  test("two hubs that hear the same events at the same moment do everything once", async () => {
    const it = await story();
    const first = it.hub;
    const second = await it.startHub({ port: 0 });
    await second.sweep();
    it.github.setWebhookUrl(first.webhookUrl, async (request) => {
      const init = { method: "POST", headers: request.headers, body: await request.text() };
      return (await Promise.all([first, second].map(({ webhookUrl }) => fetch(webhookUrl, init))))[0]!;
    });
    await it.start();
    await eventually(async () => expect(await it.gate()).toMatchObject({ state: "success" }));
    await eventually(() => expect(first.isBusy()).toBe(false));
    await it.settle();
    expect(await outcome(it)).toEqual(ONCE);
  });

  test("when the reply to each kind of write is lost, nothing is done twice", async () => {
    const it = await story({ faulty: true });
    const paths = [
      /dispatches$/,
      /issues\/1\/comments$/,
      /git\/refs$/,
      /git\/trees$/,
      /check-runs$/,
      /pulls$/,
      /reviews$/,
    ];
    for (const path of paths) it.github.faults.failRequest({ method: "POST", path, when: "after", status: 502 });
    it.github.faults.failRequest({ method: "PUT", path: /contents/, when: "after", status: 502, times: 4 });
    it.github.faults.failRequest({ method: "PATCH", path: /git\/refs/, when: "after", status: 502 });
    it.github.faults.failRequest({
      path: /graphql/,
      status: 403,
      message: "You have exceeded a secondary rate limit",
      headers: { "retry-after": "1" },
    });
    await it.start();
    await it.settle();
    expect(await outcome(it)).toEqual(ONCE);
  });

  test("a hub that is killed before each kind of write is followed by one that finishes it once", async () => {
    const it = await story({ faulty: true });
    const points = [/dispatches$/, /git\/trees$/, /PATCH.*quest/, /POST.*pulls$/, /POST.*reviews$/];
    let restarts: Promise<unknown> = Promise.resolve();
    it.github.faults.beforeRequest(async ({ method, path }) => {
      if (!points[0]?.test(`${method} ${path}`)) return;
      points.shift();
      // The call itself still lands, and its caller never hears of it.
      await it.hub.close();
      restarts = restarts.then(() => it.startHub());
    });
    await it.start();
    await eventually(async () => expect(await it.gate()).toMatchObject({ state: "success" }));
    await it.settle();
    expect(points).toEqual([]);
    expect(await outcome(it)).toEqual(ONCE);
  });

  test("an irrelevant event costs no request, and an idle sweep none that counts", async () => {
    onlyWithServer("idle hub");
    const it = await delivered();
    await it.sweep();
    const before = it.github.stats().requests;
    await it.label(await it.open("Unrelated"), "writer", "bug");
    await it.comment("Thanks!", 3);
    await it.as("writer").issues.update({ ...at, issue_number: 3, state: "closed" });
    await it.branch("notes");
    await it.commit("notes", "notes.txt", "notes\n");
    await it.settle();
    expect(it.github.stats().requests).toBe(before);

    // A change of the last moments is listed twice, in case the pass that it caused read too early.
    await sleep(1500);
    await it.sweep();
    const seen = it.traffic.length;
    await it.sweep();
    expect(it.traffic.slice(seen).filter((call) => "status" in call && call.status !== 304)).toMatchObject([
      { path: "/app/installations" },
    ]);
  });
});

describe("no work is lost", () => {
  test("a job that is cancelled in Actions saves its files, and the next job goes on from them", async () => {
    const it = await story({ script: INTERRUPTED });
    await it.start();
    await it.hanging();
    await it.as("writer").actions.cancelWorkflowRun({ ...at, run_id: it.github.jobs()[0]!.runId });
    await it.settle();
    expect(await it.file("quest/1", "half.txt")).toBe("half\n");
    expect(it.runs("plan")).toHaveLength(1);
  });

  test("a job that ends while the hub is down leaves its work in an artifact that only the hub can read", async () => {
    const it = await story({ script: INTERRUPTED, fresh: true });
    await it.start();
    await it.hanging();
    await it.hub.close();
    const { actions } = it.as("writer");
    const run_id = it.github.jobs()[0]!.runId;
    await actions.cancelWorkflowRun({ ...at, run_id });
    await eventually(() => expect(it.github.jobs()[0]!.log).toContain("The work so far is in an artifact"));
    await it.github.faults.killJob(run_id);

    const [parcel] = (await actions.listWorkflowRunArtifacts({ ...at, run_id })).data.artifacts;
    const zip = await actions.downloadArtifact({ ...at, artifact_id: parcel!.id, archive_format: "zip" });
    expect(Buffer.concat(Object.values(unzipSync(new Uint8Array(zip.data as ArrayBuffer)))).includes("half.txt")).toBe(
      false,
    );

    await it.startHub({ timing: { ...it.hubOptions.timing, silence: 0 } });
    await it.sweep();
    expect(await it.file("quest/1", "half.txt")).toBe("half\n");
    expect(it.said()).toEqual(["hanging"]);
  });

  test("a runner that is lost during `verify`, with no event, is noticed, and the work goes on from the checkpoint", async () => {
    onlyWithServer("webhooks");
    const it = await story({
      hub: { timing: { silence: 0 } },
      config: { verify: ["test -f second.txt || sleep 60"] },
      script: {
        implement: (agent) => (
          agent.write(agent.fs.existsSync("first.txt") ? "second.txt" : "first.txt", "hello\n"),
          agent.done()
        ),
      },
    });
    await it.start();
    await eventually(async () => expect(await it.refs("questline/1/1/task-1")).toHaveLength(1));
    it.github.faults.webhooks(() => "drop");
    await it.github.faults.killJob(it.github.jobs()[0]!.runId);
    await it.sweep();
    expect(await it.pull()).toMatchObject({ changed_files: 2 });
  });

  test("a cancelled quest keeps its work, and a command that was typed while the hub was down takes it up again", async () => {
    const it = await story({ script: { review: (agent) => agent.hang() } });
    await it.start();
    await it.hanging();
    await it.comment("/quest cancel");
    await it.settle();
    expect(await it.status()).toContain("git fetch origin refs/questline/1/1/task-1");
    expect(await it.refs("heads/quest/")).toEqual([]);

    await it.hub.close();
    await it.commit("main", "tools/agent.cjs", agentSource({}));
    const retry = await it.comment("/quest retry");
    for (let n = 0; n < 60; n++) await it.comment(`Me too (${n})`, 1, "reader");
    await it.startHub();
    await it.sweep();
    expect(await it.reactions(retry)).toEqual(["+1"]);
    expect(await it.gate()).toMatchObject({ state: "success" });
    expect(it.runs("implement")).toHaveLength(1);
  });
});

describe("bounded and never silent", () => {
  test("a branch named `questline`, which leaves no room for the ledger's, gets one comment and no storm of writes", async () => {
    const it = await story({ faulty: true, hub: { timing: { retry: 60_000 } } });
    await it.branch("questline");
    await it.start();
    await eventually(async () => expect(await it.comments()).toEqual([expect.stringContaining('named "questline"')]));
    expect(it.github.stats().writes).toBeLessThan(8);
  });

  test("a failure that lasts turns a green gate off, is owned up to once, and heals by itself", async () => {
    onlyWithServer("hub that keeps trying");
    const it = await delivered({ faulty: true, hub: { timing: { retry: 2 } } });
    const mend = it.github.faults.failRequest({ path: /\/compare\//, status: 400, times: Infinity });
    await it.commit("main", "moved.txt", "moved\n");
    await it.comment("/quest status");
    await eventually(async () => expect((await it.comments()).at(-1)).toContain("keeps trying"));
    expect(await it.gate()).toMatchObject({ state: "action_required" });
    mend();
    await it.settle();
    expect(await it.gate()).toMatchObject({ state: "success" });
    expect((await it.comments()).filter((text) => text.includes("keeps trying"))).toHaveLength(1);
  });

  test("a credential that an agent quotes is kept out of the ledger, where push protection would refuse it", async () => {
    const it = await story({
      script: {
        implement: (agent) => {
          agent.write("a.txt", "hello\n");
          agent.done(`I found ${["ghp", "a1B2".repeat(9)].join("_")} in the history.`);
        },
      },
    });
    it.github.faults.blockSecret(["ghp", "a1B2".repeat(9)].join("_"));
    await it.start();
    await it.settle();
    expect((await it.pull()).body).toContain("I found SECRET_REMOVED");
  });
});

test("events are hints: a merge while the hub was down is cleaned up, though GitHub deleted the branch", async () => {
  const it = await delivered();
  await it.hub.close();
  expect(await it.merge()).toBe(200);
  await it.as("writer").git.deleteRef({ ...at, ref: "heads/quest/1" });
  await it.startHub();
  await it.sweep();
  expect([await it.refs("questline/"), await it.status()]).toEqual([[], expect.stringContaining("Merged")]);
  const { writes } = it.github.stats();
  await it.sweep();
  await it.sweep();
  expect(it.github.stats().writes).toBe(writes);
});
