// Our client, as it is bundled, with a scripted agent that speaks the protocol.
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, workerRig } from "./worker-rig.ts";

const dist = (name: string) => join(import.meta.dirname, "../../dist/action", name);
const agentThat = (onPrompt: string) => `
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "s", update } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
let turn;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, result } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: { mcpCapabilities: { http: true } } } });
  if (method === "session/new") send({ id, result: { sessionId: "s" } });
  if (method === "session/prompt") { turn = id; ${onPrompt} }
  if (result) { say("I heard "); say(result.outcome.optionId); send({ id: turn, result: { stopReason: "end_turn" } }); }
});`;
const asking = (kind: string) => `send({ id: "q", method: "session/request_permission", params: {
  sessionId: "s", toolCall: { toolCallId: "t", kind: "${kind}" },
  options: [{ optionId: "yes", name: "Yes", kind: "allow_once" }, { optionId: "no", name: "No", kind: "reject_once" }] } })`;

test.each([
  ["asks for a tool that it has", "no_result", "I heard yes", asking("read")],
  ["asks for a tool that it lacks", "no_result", "I heard no", asking("execute")],
  [
    "uses a tool that it lacks without asking",
    "crash",
    "without asking (rm)",
    'update({ sessionUpdate: "tool_call", toolCallId: "t", title: "rm", kind: "execute", status: "completed" })',
  ],
  ["is not logged in", "auth", "Log in", 'send({ id, error: { code: -32000, message: "Log in" } })'],
  ["dies", "crash", "The agent stopped", "process.exit(3)"],
])("an agent that %s ends as %s", async (_name, failure, words, onPrompt) => {
  const rig = workerRig({ "agent.cjs": agentThat(onPrompt) });
  const targets = [{ cli: "acp", argv: ["node", "{repo}/agent.cjs"], capabilities: ["tool_limits"] }];
  rig.assign("security", { config: { sandbox, targets } });
  const outcomes = await rig.run({ scripts: { bridge: dist("bridge.cjs"), tool: dist("questline-tool.cjs") } });
  expect(outcomes).toMatchObject([{ failure, detail: expect.stringContaining(words) }]);
});
