// What programs send: the agent CLIs' output, tools' arguments and workers' messages.
import assert from "node:assert/strict";
import type * as z from "zod";
import { parseSelfReport } from "../../action/watch/self-report.ts";
import { MAX_LINE_BYTES } from "../../action/sandbox/lines.ts";
import type { AgentEvent } from "../../agents/adapters/adapter.ts";
import { ADAPTERS } from "../../agents/adapters/index.ts";
import { scrubbed } from "../../app/secrets.ts";
import { LIMITS } from "../../core/limits.ts";
import { Checkpoint, Claim, Finish, Progress, readMessage, Refusal, ToolCall } from "../../core/messages.ts";
import { graphProblems, Plan } from "../../core/plan.ts";
import { TOOL_ARGUMENTS } from "../../core/tools.ts";
import type { Parser } from "./parsers.ts";
import { messages, texts } from "./shapes.ts";

const WORDS = texts(["invalid", "missing", "status: ", "429", "mcp_", "_", "questline", "?", "`", "{", "../", "1s"]);
const SHA = "a".repeat(40);
const message = "Too many requests";

const LINES: Record<string, object[]> = {
  claude: [
    { type: "system", subtype: "init", session_id: "s", model: "m", mcp_servers: [{ name: "a", status: "failed" }] },
    { type: "assistant", message: { content: [{ type: "text", text: "a" }], usage: { input_tokens: 1 } } },
    { type: "assistant", message: { content: [{ type: "tool_use", name: "Bash", input: { command: "ls" } }] } },
    { type: "user", message: { content: [{ type: "tool_result", is_error: true, content: "a" }] } },
    { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 1, utilization: 1 } },
    { type: "result", is_error: true, result: message, errors: ["a"], total_cost_usd: 1, modelUsage: { m: {} } },
  ],
  codex: [
    { type: "thread.started", thread_id: "s" },
    { type: "item.started", item: { type: "file_change", changes: [{ path: "a" }] } },
    { type: "item.completed", item: { type: "agent_message", text: "a" } },
    { type: "turn.failed", error: { message } },
  ],
  copilot: [
    { type: "assistant.message", data: { content: "a" } },
    { type: "session.error", data: { message, statusCode: 429 } },
    { type: "tool.execution_start", data: { toolName: "bash", arguments: { command: "ls" } } },
    { type: "tool.execution_complete", data: { toolTelemetry: { metrics: { context_current_tokens: 1 } } } },
  ],
  gemini: [
    { type: "init", session_id: "s", model: "m" },
    { type: "tool_use", tool_name: "glob", parameters: { pattern: "*" } },
    { type: "result", error: { message }, stats: { total_tokens: 1 } },
  ],
  opencode: [
    { type: "tool_use", sessionID: "s", part: { tool: "bash", state: { input: { command: "ls" }, error: "a" } } },
    { type: "step_finish", sessionID: "s", part: { tokens: { total: 1 }, cost: 1 } },
    { type: "error", sessionID: "s", error: { name: "APIError", data: { message, statusCode: 429 } } },
  ],
  acp: [{ said: "a" }, { error: { message, status: 429 } }, { usage: { contextTokens: 1, contextWindow: 2 } }],
  command: [{ questline: { stop: "rate_limit", detail: "a", resetAt: "6m0s", model: "m", tokens: 1, costUsd: 1 } }],
};

/** Whatever a CLI says of its stop must be something that the hub accepts, or the stop would be lost. */
function checkEvents(events: AgentEvent[]): void {
  for (const event of events) {
    if ("text" in event) assert.equal(typeof event.text, "string");
    if (event.type === "stop") readMessage(JSON.stringify({ assignment: 1, outcome: event.stop }), Finish);
  }
}

function sent<Message>(
  schema: z.ZodType<Message>,
  samples: object[],
  use: (taken: Message) => unknown = scrubbed,
): Parser {
  for (const sample of samples) schema.parse(sample);
  return {
    most: LIMITS.messageBytes,
    inputs: messages(samples, WORDS),
    async read(text) {
      try {
        await use(readMessage(text, schema));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        assert(error.kind === "invalid" && error.message.length < 10_000, `refused in ${error.message.length} chars`);
      }
    },
  };
}

const files = [
  { path: "a", mode: "100644", content: "YQ==" },
  { path: "b", deleted: true },
];
const ran = { assignment: 1, cli: "a", chosen: { usable: ["a"], passedOver: ["b"] }, usage: { tokens: 1, costUsd: 1 } };
const task = { id: "a", title: "A", description: "A.", depends_on: ["b"], paths: ["a"], acceptance: ["A."] };
const finding = { path: "a", line: 1, severity: "high", message: "A." };

export const SENT: Record<string, Parser> = {
  ...Object.fromEntries(
    ADAPTERS.map((adapter): [string, Parser] => [
      `${adapter.cli}-output`,
      {
        most: MAX_LINE_BYTES,
        inputs: messages(LINES[adapter.cli]!, WORDS),
        read: (line) => checkEvents(parseSelfReport(line) ?? adapter.parseLine(line)),
      },
    ]),
  ),
  claim: sent(Claim, [{ protocol: 1, attempt: "1-a", nonce: SHA }]),
  progress: sent(Progress, [{ ...ran, step: "a", activity: ["a"] }]),
  checkpoint: sent(Checkpoint, [{ assignment: 1, tree: SHA, files, leftOut: [{ path: "a", reason: "b" }], notes: "" }]),
  finish: sent(Finish, [
    { ...ran, outcome: { failure: "crash", detail: "a", resetAt: 1 } },
    { assignment: 1, outcome: { merge: { tree: SHA, files, conflicts: ["a"] } } },
    { assignment: 1, outcome: { result: {}, verification: { tree: SHA, passed: ["a"], weakened: [] } } },
  ]),
  "tool-call": sent(ToolCall, [{ assignment: 1, id: "a", name: "ask", arguments: { to: "a" } }]),
  plan: sent(Plan, [{ tasks: [task], assumptions: ["a"] }], ({ tasks }) => graphProblems(tasks)),
  verdict: sent(TOOL_ARGUMENTS.verdict_submit, [{ verdict: "approve", summary: "A.", findings: [finding] }]),
};
