import { mkdirSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { processTree } from "../../action/sandbox/process-tree.ts";
import { claude } from "../../agents/adapters/claude.ts";
import { agent, DONE, filesOf, PLAN, sandbox, SYSTEM_PATH, workerRig } from "../agents/worker-rig.ts";
import { listen } from "./sandbox/harness.ts";

const KEY = "made-up-model-key";

test("a checkpoint holds the earlier notes, the new ones and the last words, and no secret", async () => {
  const rig = workerRig();
  const note = `questline-tool task_update '{"note":"Parser done, key ${KEY}"}'`;
  const script = `grep -q 'Read the code' && touch new && ${note} && echo "Next: tests for ${KEY}"; exit 2`;
  rig.assign("implement", { notes: "- Read the code", restart: "fresh", config: agent(script) });
  expect(await rig.run({ env: { ANTHROPIC_API_KEY: KEY } })).toMatchObject([{ failure: "crash" }]);
  const [checkpoint] = rig.hub.checkpoints;
  expect(checkpoint.notes).toBe("- Read the code\n- Parser done, key ***\nLast words: Next: tests for ***");
  expect(filesOf(checkpoint)).toEqual({ new: "" });
});

test("a lead that runs out of context passes its notes on without a checkpoint", async () => {
  const rig = workerRig();
  rig.assign("plan", { config: agent(`questline-tool task_update '{"note":"It is in db.js"}'; exit 76`) });
  expect(await rig.run()).toEqual([
    { failure: "context", detail: expect.stringContaining("notes:\n- It is in db.js") },
  ]);
  expect(rig.hub.checkpoints).toEqual([]);
});

test("a crash or a reminder resumes the conversation that the job has, and nothing else does", async () => {
  const rig = workerRig();
  const script = `#!/bin/sh
    [ "$1" = --version ] && exec echo ${claude.package.version}
    echo '{"type":"system","subtype":"init","session_id":"s1"}'
    echo turn >> "$CLAUDE_CONFIG_DIR/turns"
    turns=$(wc -l < "$CLAUDE_CONFIG_DIR/turns")
    echo "turn $turns, $(echo "$@" | grep -c -e --resume=s1) resumed, $(grep -c '^# Rules') rules" > seen
    echo '{"type":"result","total_cost_usd":'$turns'}'; exit 1`;
  mkdirSync(`${rig.dir}/bin`);
  writeFileSync(`${rig.dir}/bin/claude`, script, { mode: 0o755 });
  const config = { sandbox, targets: [{ cli: "claude" }] };
  for (const restart of [undefined, "crash", "reminder", "fresh"]) rig.assign("implement", { config, restart });
  rig.assign("implement", { config, restart: "crash", task: { id: "other" } });
  await rig.run({ env: { PATH: `${rig.dir}/bin:${SYSTEM_PATH}`, ANTHROPIC_API_KEY: KEY } });
  expect(rig.hub.checkpoints.map((each) => filesOf(each).seen.trim())).toEqual([
    "turn 1, 0 resumed, 1 rules",
    "turn 2, 1 resumed, 0 rules",
    "turn 3, 1 resumed, 0 rules",
    "turn 1, 0 resumed, 1 rules",
    "turn 1, 0 resumed, 1 rules",
  ]);
  expect(rig.hub.finishes.map(({ usage }) => usage.costUsd)).toEqual([1, 1, 1, 1, 1]);
});

test("a job near its limit hands over, from an agent, from setup and from the wait before a restart", async () => {
  const rig = workerRig();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const write = (text) => text.startsWith("| half") && setImmediate(() => vi.advanceTimersByTime(600_000));
  rig.assign("implement", { timeLeftMs: 600_000, config: agent("echo half > new; cat new; sleep 600") });
  rig.assign("plan", { timeLeftMs: 100, config: agent(PLAN, { setup: ["sleep 600"] }) });
  rig.assign("plan", { timeLeftMs: 100, delayMs: 60_000, config: agent(PLAN) });
  expect((await rig.run({ write })).map(({ failure }) => failure)).toEqual(["handover", "handover", "handover"]);
  expect(rig.hub.checkpoints.map(filesOf)).toEqual([{ new: "half\n" }]);
  expect(rig.hub.calls).toEqual([]);
});

describe.runIf(process.platform === "linux")("a hang", () => {
  const hang_timeout = 0.01;

  test.each([...new Set([sandbox, false])])("is stopped whole, with evidence (sandbox: %s)", async (enabled) => {
    const rig = workerRig();
    const script = "echo half > new; setsid sleep 600 & sleep 600";
    rig.assign("implement", { config: agent(script, { hang_timeout, sandbox: enabled }) });
    const [{ failure, detail }] = await rig.run();
    expect(failure).toBe("hang");
    expect(detail).toMatch(/no output for [\d.]+ s, no file change for [\d.]+ s, and \d+ ms of CPU/);
    const sleepers = [...detail.matchAll(/ {2}sleep \(pid (\d+)\): sleeping/g)].map(([, pid]) => Number(pid));
    expect(sleepers).toHaveLength(2);
    expect(sleepers.flatMap(processTree).filter(({ state }) => state !== "Z")).toEqual([]);
    expect(rig.hub.checkpoints.map(filesOf)).toEqual([{ new: "half\n" }]);
  });

  const steps = (step) => `for n in 1 2 3 4 5; do ${step}; sleep 0.2; done`;
  test.each([
    ["a silent, busy compile", "timeout 1 sh -c 'while :; do :; done'"],
    ["output that ends no line", steps("printf .")],
    ["a slow change to an ignored file", steps("echo $n > ignored")],
    ["a tool call", "questline-tool inbox_read"],
    ["a model request", `node -e 'fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST" })'`],
  ])("is not %s", async (_name, script) => {
    const rig = workerRig({ ".gitignore": "ignored\n" });
    const { url } = await listen((_request, response) => void sleep(1_000).then(() => response.end()));
    rig.hub.callTool = ({ name }) => sleep(name === "inbox_read" ? 1_000 : 0, { ok: true });
    rig.assign("implement", { config: agent(`${script}; ${DONE}`, { hang_timeout }) });
    expect(await rig.run({ env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: url } })).toMatchObject([{ result: {} }]);
  });
});

test("a program reports a limit, an exhausted context or a refused key itself", async () => {
  const rig = workerRig();
  const report = (fields) => `echo '${JSON.stringify({ questline: fields })}'`;
  for (const code of [75, 76, 77]) rig.assign("plan", { config: agent(`exit ${code}`) });
  rig.assign("plan", {
    config: agent(`${report({ stop: "rate_limit", resetAt: "2999-01-01T00:00:00Z" })}; sleep 600`),
  });
  rig.assign("plan", { config: agent(report({ stop: "context", tokens: 1_500, costUsd: 0.25, model: "small" })) });
  rig.assign("plan", { config: agent(report({ stop: "tired" })) });
  const outcomes = await rig.run();
  expect(outcomes.map(({ failure, resetAt }) => [failure, resetAt])).toEqual([
    ["rate_limit", undefined],
    ["context", undefined],
    ["auth", undefined],
    ["rate_limit", Date.UTC(2999, 0)],
    ["context", undefined],
    ["no_result", undefined],
  ]);
  expect(rig.hub.finishes[4]).toMatchObject({
    usage: { tokens: 1_500, costUsd: 0.25 },
    status: "small · 2k tokens · $0.25",
    chosen: { key: expect.stringContaining("command") },
  });
  expect(outcomes[5].detail).toMatch(/Ignoring .*questline\.stop: /);
});

test("`status_line` runs the default branch's script on the facts, and ours shows when it is of no use", async () => {
  const rig = workerRig({ "status.sh": `sed 's/.*"tokens":\\(7\\).*/used \\1/'` });
  const commit = rig.commit({ "status.sh": "echo from the change" });
  const script = `echo '{"questline":{"tokens":7}}'; ${PLAN}`;
  rig.assign("plan", { commit, config: agent(script, { status_line: "sh status.sh" }) });
  for (const status_line of ["echo half; exit 1", "true", "echo slow; sleep 600"]) {
    rig.assign("plan", { config: agent(PLAN, { status_line }) });
  }
  await rig.run();
  expect(rig.hub.finishes.map(({ status }) => status)).toEqual(["used 7", "command", "command", "command"]);
  expect(rig.log).toMatch(/exit code 1.*printed nothing.*over 1\.5 s/s);
});
