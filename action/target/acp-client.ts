// Runs inside the sandbox: takes one Agent Client Protocol agent through one prompt, and prints what happens.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { json } from "node:stream/consumers";
import * as acp from "@agentclientprotocol/sdk";
import type { AcpOrder, AcpReport } from "../../agents/adapters/acp.ts";
import type { Confirmation } from "../../agents/confirm.ts";
import { postAndWait } from "../tools/confirm.ts";

const AUTH_REQUIRED = -32000;
const WORDS_CHARS = 20_000;
const { agent: calls, client: asks } = acp.methods;

/** What the agent has said since it last did something. */
let words = "";

function report(line: AcpReport): void {
  const lines = [...(words ? [{ said: words }] : []), line];
  words = "";
  for (const each of lines) process.stdout.write(`${JSON.stringify(each)}\n`);
}

/** An agent that asks before it reads is not kept waiting for a person. */
async function isDeclined(confirmUrl: string | undefined, call: acp.ToolCallUpdate): Promise<boolean> {
  const { kind, title, rawInput, content } = call;
  if (!confirmUrl || kind === "read" || kind === "search") return false;
  const held = { tool_name: kind ?? "other", input: { title, input: rawInput, content } };
  const reply = await postAndWait<{ result?: Confirmation }>(confirmUrl, held).catch(() => undefined);
  return reply?.result?.behavior !== "allow";
}

function clientFor({ refused, confirmUrl }: AcpOrder, fail: (error: Error) => void): acp.ClientApp {
  /** The calls of a refused kind that the agent has announced, and has not been told no about. */
  const unasked = new Map<string, string>();
  const denied = new Set<string>();
  return acp
    .client({ name: "questline" })
    .onRequest(asks.session.requestPermission, async ({ params: { toolCall, options } }) => {
      const { toolCallId: id, kind, title } = toolCall;
      const isRefused = unasked.delete(id) || refused.includes(kind ?? "") || (await isDeclined(confirmUrl, toolCall));
      if (isRefused) denied.add(id);
      report({ used: `${isRefused ? "Refused" : "Allowed"}: ${title ?? kind}` });
      const wanted = isRefused ? "reject" : "allow";
      const option = [`${wanted}_once`, `${wanted}_always`].flatMap(
        (each) => options.find((one) => one.kind === each) ?? [],
      )[0];
      return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
    })
    .onNotification(asks.session.update, ({ params: { update } }) => {
      if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
        words = (words + update.content.text).slice(-WORDS_CHARS);
      } else if (update.sessionUpdate === "usage_update") {
        const sessionCostUsd = update.cost?.currency === "USD" ? update.cost.amount : undefined;
        report({ usage: { contextTokens: update.used, contextWindow: update.size, sessionCostUsd } });
      } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
        const { toolCallId: id, kind, title, status } = update;
        if (update.sessionUpdate === "tool_call") report({ used: update.title });
        if (kind && refused.includes(kind) && !denied.has(id)) unasked.set(id, title ?? kind);
        if (status === "completed" && unasked.has(id)) {
          fail(
            new Error(
              `it used a tool that this agent does not have, without asking (${unasked.get(id)}). Use another target.`,
            ),
          );
        }
      }
    });
}

async function converse(agent: acp.ClientContext, { prompt, model, tools, servers, secrets }: AcpOrder): Promise<void> {
  const { agentCapabilities } = await agent.request(calls.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
  if (!agentCapabilities?.mcpCapabilities?.http) {
    throw new Error("it cannot use an MCP server over HTTP, so it cannot call Questline's tools. Use another target.");
  }
  const env = secrets.map((name) => ({ name, value: process.env[name] ?? "" }));
  const { sessionId, configOptions } = await agent.request<acp.NewSessionResponse, acp.NewSessionRequest>(
    calls.session.new,
    {
      cwd: process.cwd(),
      mcpServers: [
        { type: "http", ...tools, headers: [] },
        ...Object.entries(servers).map(([name, server]) => ({ name, ...server, env })),
      ],
    },
  );
  if (model) {
    const configId = configOptions?.find(({ category }) => category === "model")?.id;
    // Agents from before the protocol had session options.
    if (!configId) await agent.request("session/set_model", { sessionId, modelId: model });
    else await agent.request(calls.session.setConfigOption, { sessionId, configId, value: model });
  }
  const { stopReason } = await agent.request(calls.session.prompt, {
    sessionId,
    prompt: [{ type: "text", text: prompt }],
  });
  if (stopReason === "max_tokens") throw new Error("it reached the end of its context window.");
  report({ did: `The agent ended its turn (${stopReason})` });
}

function explain(error: unknown): AcpReport["error"] {
  if (!(error instanceof acp.RequestError)) return { message: error instanceof Error ? error.message : String(error) };
  const { code, message, data } = error;
  // Some agents pass the provider's HTTP status on as the code.
  const status = code === AUTH_REQUIRED ? 401 : code >= 400 && code < 600 ? code : undefined;
  return { message: data ? `${message} ${JSON.stringify(data)}` : message, status };
}

async function main(): Promise<void> {
  const order = (await json(process.stdin)) as AcpOrder;
  const [program = "", ...args] = order.argv;
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const { promise: failed, reject: fail } = Promise.withResolvers<never>();
  child.on("error", ({ message }) =>
    fail(new Error(`it could not be started (${message}). Check the target's \`argv\`.`)),
  );
  const stream = acp.ndJsonStream(
    Writable.toWeb(child.stdin),
    Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
  );
  try {
    await Promise.race([failed, clientFor(order, fail).connectWith(stream, (agent) => converse(agent, order))]);
  } catch (error) {
    report({ error: explain(error) });
    process.exitCode = 1;
  }
  child.kill("SIGKILL");
  process.stdout.write("", () => process.exit());
}

void main();
