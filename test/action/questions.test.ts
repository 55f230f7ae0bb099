import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { handleMcp } from "../../action/tools/mcp.ts";
import { isQuestion } from "../../action/watch/notes.ts";
import { agent, DONE, filesOf, workerRig } from "../agents/worker-rig.ts";
import { listen } from "./sandbox/harness.ts";

const ASK = `questline-tool ask '{"to":"human","question":"Tabs?"}'`;

function answer(rig, name, reply) {
  const callTool = rig.hub.callTool.bind(rig.hub);
  rig.hub.callTool = async (call, signal) => {
    const usual = await callTool(call, signal);
    return call.name === name ? reply(signal) : usual;
  };
}

test("a question to a person stops the agent, saves its work and verifies nothing", async () => {
  const rig = workerRig();
  answer(rig, "ask", () => ({ ok: true, result: {}, ends: true }));
  rig.assign("implement", { config: agent(`echo half > new; ${ASK}; ${DONE}; sleep 600`, { verify: ["true"] }) });
  expect(await rig.run({ graceMs: 300 })).toEqual([{ asked: true }]);
  expect(rig.hub.checkpoints.map(filesOf)).toEqual([{ new: "half\n" }]);
  expect(rig.hub.calls.map(({ name }) => name)).toEqual(["ask"]);
  expect(rig.log).not.toContain("Running verify");
});

test("last words that are a question are asked for the agent, if it exited cleanly and the hub agrees", async () => {
  const rig = workerRig();
  const replies = [
    { ok: true, result: {}, ends: true },
    { ok: false, reason: "Too many questions." },
  ];
  answer(rig, "ask", () => replies.shift());
  for (const script of ["echo 'Tabs?'", "echo 'Tabs?'", "echo 'Tabs?'; exit 1", "echo 'Tabs?'; echo Bye"]) {
    rig.assign("plan", { config: agent(script) });
  }
  expect(await rig.run()).toMatchObject([
    { asked: true },
    { failure: "no_result", detail: expect.stringContaining("Too many questions.") },
    { failure: "crash" },
    { failure: "no_result" },
  ]);
  const asked = { to: "human", question: "Tabs?" };
  expect(rig.hub.calls.map((call) => call.arguments)).toEqual([asked, asked]);
});

test.each([
  ["I read it.\n\n**Should it be tabs?** Let me know.", true],
  ["Which one do you want?\r\n\r\n1. Tabs\r\n2. Spaces", true],
  ["タブにしますか？", true],
  ["Why did it fail? A typo.\n\nIt is fixed now.", false],
  ["I used `a? b : c` and https://example.com/x?y=1 there.", false],
  ["?? new.txt", false],
  ['{"inbox":[{"text":"Ready? Tell me."}]}', false],
])("%j is a question: %s", (words, expected) => {
  expect(isQuestion(words)).toBe(expected);
});

test("a wait for another agent holds up no other call, and ends with its caller", async () => {
  const rig = workerRig();
  const waiting = Promise.withResolvers();
  answer(rig, "inbox_read", (signal) => (waiting.resolve(signal), new Promise(() => {})));
  answer(rig, "board_read", async () => ({ ok: true, result: { waits: !(await waiting.promise).aborted } }));
  // The board is read again until the wait has begun.
  const callTool = rig.hub.callTool.bind(rig.hub);
  rig.hub.callTool = async (call, signal) =>
    call.name === "board_read" && rig.hub.calls.length === 0 ? { ok: false, reason: "Early" } : callTool(call, signal);
  const script = `questline-tool inbox_read '{"wait":600}' & until questline-tool board_read; do :; done; ${DONE}`;
  rig.assign("implement", { config: agent(script) });
  expect(await rig.run()).toMatchObject([{ result: { summary: "Done" } }]);
  expect(rig.log).toContain('{"waits":true}');
  expect((await waiting.promise).aborted).toBe(true);
});

test("an MCP client hears of a ten-minute call all along, and then gets its answer", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const [called, reply] = [Promise.withResolvers(), Promise.withResolvers()];
  const relay = { call: () => (called.resolve(), reply.promise) };
  const { url } = await listen((request, response) =>
    request.method === "POST" ? void handleMcp(relay, ["ask"], request, response) : response.writeHead(405).end(),
  );
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const onprogress = vi.fn<() => void>();
  const result = client.callTool({ name: "ask", arguments: {} }, undefined, { onprogress });
  await called.promise;
  await vi.advanceTimersByTimeAsync(600_000);
  await vi.waitFor(() => expect(onprogress).toHaveBeenCalledTimes(40));
  reply.resolve({ ok: true, result: { answer: "Tabs" } });
  expect((await result).content).toEqual([{ type: "text", text: '{"answer":"Tabs"}' }]);
  await client.close();
});

test("a report-only task on a pull request is shown its diff", async () => {
  const rig = workerRig();
  const commit = rig.commit({ "hello.txt": "hello\n" });
  const task = { id: "command", reportOnly: true };
  rig.assign("implement", { commit, task, config: agent(`grep -q '^+hello' && ${DONE}`) });
  expect(await rig.run()).toEqual([{ result: { summary: "Done" } }]);
});
