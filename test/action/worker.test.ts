import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../core/messages.ts";
import { agent, APPROVE, DONE, filesOf, PLAN, sandbox, workerRig } from "../agents/worker-rig.ts";

const KEY = "made-up-model-key";

describe("a job", () => {
  test("plans, implements, verifies and reviews with one run of setup", async () => {
    const rig = workerRig({ ".gitignore": "deps\nscratch\n", "agent.sh": `echo "$QUESTLINE_ROLE" && ${PLAN}` });
    const changed = rig.commit({ "hello.txt": "hello\n", "agent.sh": "exit 9" });
    const commands = { setup: ["echo installed | tee deps"], verify: ["test -f deps", "test -f new -a ! -f scratch"] };
    const targets = [{ cli: "codex" }, { cli: "command", argv: ["sh", "{repo}/agent.sh"] }];
    rig.assign("plan", { commit: changed, parent: changed, config: { ...commands, sandbox, targets } });
    rig.assign("implement", {
      round: 2,
      config: agent(
        `echo "$QUESTLINE_ASSIGNMENT $QUESTLINE_TASK $QUESTLINE_ROUND" | tee new scratch; ${DONE}`,
        commands,
      ),
    });
    rig.assign("review", {
      commit: changed,
      config: agent(`grep -q '^+hello' && test -f deps && ${APPROVE}`, commands),
    });

    const [plan, work, review] = await rig.run();

    expect(plan).toEqual({ result: { tasks: [{ id: "a", title: "A", description: "Do it" }] } });
    const [checkpoint] = rig.hub.checkpoints;
    expect(filesOf(checkpoint)).toEqual({ new: "implement greet 2\n" });
    expect(work).toEqual({
      result: { summary: "Done" },
      verification: { tree: checkpoint.tree, passed: commands.verify },
    });
    expect(review).toMatchObject({ result: { verdict: "approve" } });
    expect(rig.log.match(/^\| installed$/gm)).toHaveLength(1);
    expect(rig.log).toContain("\nStarting lead (plan) with command\n| lead\n");
    expect(rig.log).toContain("Skipping codex: it has no key");
    expect(rig.hub.reports.map(({ step }) => step)).toEqual(
      expect.arrayContaining(["setup", "planning", "working", "verify: test -f deps"]),
    );
    expect(rig.hub.finishes[0].cli).toBe("command");
  });

  test("that is a duplicate just exits", async () => {
    const rig = workerRig();
    rig.hub.claim = () => Promise.reject(new Refusal("stale", "Another job has this attempt."));
    expect(await rig.run()).toEqual([]);
    expect(rig.log).toBe("This job is no longer needed: Another job has this attempt.\n");
  });

  test("stops its agent and saves its files once its ticket is stale", async () => {
    const rig = workerRig();
    rig.hub.callTool = () => Promise.reject(new Refusal("stale", "The quest was cancelled."));
    rig.assign("implement", { config: agent(`touch new; ${DONE}; sleep 600`) });
    expect(await rig.run()).toEqual([]);
    expect(rig.hub.checkpoints.map(filesOf)).toEqual([{ new: "" }]);
    expect(rig.log).toContain("no longer needed: The quest was cancelled.");
  });

  test("fails with the hub's words when it is denied", async () => {
    const rig = workerRig();
    rig.hub.progress = () => Promise.reject(new Refusal("denied", "Upgrade the Action."));
    rig.assign("plan", { config: agent("sleep 600") });
    await expect(rig.run()).rejects.toThrow("Upgrade the Action.");
  });

  test("neither waits for progress nor heeds a late refusal of it", async () => {
    const rig = workerRig();
    const late = Promise.withResolvers();
    const finish = rig.hub.finish.bind(rig.hub);
    rig.hub.progress = () => (rig.hub.finishes.length === 0 ? late.promise : new Promise(() => {}));
    rig.hub.finish = (message) => (late.reject(new Refusal("stale", "That assignment is over.")), finish(message));
    rig.assign("plan", { config: agent(PLAN) });
    rig.assign("plan", { config: agent(PLAN) });
    expect(await rig.run()).toMatchObject([{ result: {} }, { result: {} }]);
  });
});

describe("an agent's result", () => {
  test("is its last accepted closing call, even if it then lingers or crashes", async () => {
    const rig = workerRig();
    const second = `echo '{"verdict":"request_changes","summary":"No"}' | questline-tool verdict_submit -`;
    rig.assign("review", { config: agent(`${APPROVE}; ${second}; questline-tool verdict_submit '{}'; exit 3`) });
    expect(await rig.run()).toMatchObject([{ result: { verdict: "request_changes" } }]);
    rig.assign("review", { config: agent(`${APPROVE}; sleep 600`) });
    expect((await rig.run({ graceMs: 20 }))[1]).toMatchObject({ result: { verdict: "approve" } });
  });

  test("is a failure with the hub's reasons when no call was accepted", async () => {
    const rig = workerRig();
    const request = { number: 7, title: "Unread", body: "long ".repeat(200_000) };
    const script = `questline-tool plan_submit '{oops'; questline-tool plan_submit '{"tasks":1}' || echo "exit $?"`;
    rig.assign("plan", { request, config: agent(script) });
    const [{ failure, detail }] = await rig.run();
    expect(failure).toBe("no_result");
    expect(detail).toContain("The last tool call was refused: tasks");
    expect(detail).toContain("The arguments are not JSON");
    expect(detail).toContain("exit 1");
  });

  test("says what to do when no agent can start", async () => {
    const rig = workerRig();
    rig.assign("plan");
    rig.assign("plan", { config: { sandbox, targets: [{ cli: "command", argv: ["no-such-agent"] }] } });
    rig.assign("plan", { config: agent(PLAN, { setup: ["echo no lockfile\nfalse\ntrue"] }) });
    rig.assign("plan", { commit: "b".repeat(40), config: agent(PLAN) });
    expect(await rig.run({ env: { ANTHROPIC_API_KEY: "" } })).toEqual([
      { failure: "no_target", detail: expect.stringMatching(/claude: .*ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN/) },
      { failure: "crash", detail: expect.stringContaining("no-such-agent was not found") },
      { failure: "setup", detail: expect.stringContaining("failed.\nno lockfile\nExit code 1.") },
      { failure: "worker", detail: expect.stringContaining("b".repeat(40)) },
    ]);
  });

  test("is a sandbox failure on a runner that has none", async () => {
    const rig = workerRig();
    rig.assign("plan", { config: agent(PLAN, { sandbox: true }) });
    const path = `${rig.dir}/home`;
    symlinkSync("/usr/bin/git", `${path}/git`);
    expect(await rig.run({ env: { PATH: path } })).toEqual([
      { failure: "sandbox", detail: expect.stringContaining("sandbox: false") },
    ]);
  });
});

describe("an implementation", () => {
  test("fails verification at the first failing command, which has no tools", async () => {
    const rig = workerRig();
    const verify = ["true", "echo broken; command -v questline-tool || exit 4", "echo never"];
    rig.assign("implement", { config: agent(`touch new; ${DONE}`, { verify }) });
    rig.assign("implement", { config: agent(DONE, { verify }) });
    const [failed, empty] = await rig.run();
    expect(failed.verification).toMatchObject({
      passed: ["true"],
      failed: { command: verify[1], output: "broken\nExit code 4." },
    });
    expect(rig.log).not.toContain("never");
    expect(rig.hub.checkpoints[1].files).toEqual([]);
    expect(empty.verification).toEqual({ tree: rig.git("rev-parse", "HEAD^{tree}"), passed: [] });
  });

  test("that breaks setup fails verification, and dev gets those files back to mend", async () => {
    const rig = workerRig({ "package.json": "good\n" });
    const commands = { setup: ["grep good package.json"], verify: ["true"] };
    const broken = rig.commit({ "package.json": "bad\n" });
    rig.assign("implement", { config: agent(`echo bad > package.json; ${DONE}`, commands) });
    const mend = `grep -q 'Setup fails' && sed -i 's/bad/good again/' package.json && ${DONE}`;
    rig.assign("implement", { commit: broken, config: agent(mend, commands) });
    const [first, second] = await rig.run();
    expect(first.verification.failed.command).toBe("grep good package.json");
    expect(second.verification.passed).toEqual(["true"]);
    expect(filesOf(rig.hub.checkpoints[1])).toEqual({ "package.json": "good again\n" });
  });

  test("is saved when its agent crashes or runs out of time", async () => {
    const rig = workerRig();
    rig.assign("implement", { config: agent("echo half > new; echo out of memory >&2; exit 2") });
    rig.assign("implement", { config: agent("sleep 600", { timeout_minutes: 0.001 }) });
    expect(await rig.run()).toEqual([
      { failure: "crash", detail: expect.stringMatching(/code 2.*out of memory/s) },
      { failure: "timeout", detail: expect.stringContaining("timeout_minutes") },
    ]);
    expect(rig.hub.checkpoints.map(filesOf)).toEqual([{ new: "half\n" }, {}]);
  });

  test("is saved as it changes, and again when the job is cancelled", async () => {
    const rig = workerRig();
    const cancel = new AbortController();
    rig.assign("implement", { config: agent("echo half > new; sleep 600") });
    const running = rig.run({ signal: cancel.signal, checkpointMs: 20 });
    await vi.waitFor(() => expect(rig.hub.checkpoints.map(filesOf)).toContainEqual({ new: "half\n" }), 30_000);
    const before = rig.hub.checkpoints.length;
    cancel.abort(new Error("Cancelled"));
    await expect(running).rejects.toThrow("Cancelled");
    expect(rig.hub.checkpoints.slice(before).map(filesOf)).toEqual([{ new: "half\n" }]);
    expect(rig.hub.finishes).toEqual([]);
  });

  test("ends as a worker failure when its checkpoint is refused", async () => {
    const rig = workerRig();
    rig.hub.checkpoint = () => Promise.reject(new Refusal("invalid", "The tree does not match."));
    rig.assign("implement", { config: agent(`touch new; ${DONE}`, { verify: ["sleep 600"] }) });
    expect(await rig.run()).toEqual([{ failure: "worker", detail: "The tree does not match." }]);
  });
});

describe("what an agent can reach", () => {
  test.runIf(sandbox)("security gets a read-only tree, no setup, and a long diff in parts and in a file", async () => {
    const rig = workerRig();
    const commit = rig.commit({ "long.txt": `${"filler\n".repeat(20_000)}the end\n` });
    const script = `grep -q '^+the end' "$(sed -n 's/.*is in the file //p')" && ! touch new && ${APPROVE}`;
    rig.assign("security", { commit, config: agent(script, { setup: ["false"], verify: ["false"] }) });
    expect(await rig.run()).toMatchObject([{ result: { verdict: "approve" } }]);
    expect(rig.log).not.toContain("Running");
  });

  test.runIf(sandbox)("the model gets the key, and the agent and setup never do", async () => {
    const keys = [];
    const model = createServer((request, response) => response.end(String(keys.push(request.headers["x-api-key"]))));
    await once(model.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void model.close());
    const rig = workerRig();
    const ask = `node -e 'fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST" })'`;
    const config = agent(`env > seen; ${ask}; ${DONE}`, { setup: ["! env | grep ANTHROPIC"] });
    rig.assign("implement", { config });
    await rig.run({ env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: `http://127.0.0.1:${model.address().port}` } });
    expect(keys).toEqual([KEY]);
    const { seen } = filesOf(rig.hub.checkpoints[0]);
    expect(seen).toContain("ANTHROPIC_API_KEY=questline-placeholder-key");
    expect(seen).not.toMatch(/made-up/);
  });

  test.runIf(sandbox)("a blocked host is named with the line that allows it", async () => {
    const server = createServer((_request, response) => response.end());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const host = `127.0.0.1:${server.address().port}`;
    const rig = workerRig();
    const setup = [`no_proxy= NO_PROXY= git ls-remote http://${host}/x`];
    rig.assign("plan", { config: agent(PLAN, { setup, network: { allow: [], registries: false } }) });
    const [{ detail }] = await rig.run();
    expect(detail).toContain(`network: { allow: ["${host}"] }`);
    expect(rig.log).toContain(`\nThe sandbox blocked ${host}`);
  });

  test("without a sandbox the log says so, and a key that the agent found goes nowhere", async () => {
    const rig = workerRig();
    const script = `echo ${KEY} | tee new; questline-tool task_complete '{"summary":"It is ${KEY}"}'`;
    rig.assign("implement", { config: agent(script, { sandbox: false }) });
    expect(await rig.run({ env: { ANTHROPIC_API_KEY: KEY } })).toMatchObject([{ result: { summary: "It is ***" } }]);
    expect(filesOf(rig.hub.checkpoints[0])).toEqual({ new: "***\n" });
    expect(rig.log).toContain("Running without a sandbox");
    expect(rig.log + JSON.stringify(rig.hub)).not.toContain(KEY);
  });
});
