import { once } from "node:events";
import { createServer, request as forward, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { networkInterfaces } from "node:os";
import { json } from "node:stream/consumers";
import { type ChatCompletionRequest, type FixtureResponse, LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";

/** The scripted model refuses any other. */
export const MODEL_KEY = "made-up-model-key";

export const use = (name: string, input: object): FixtureResponse => ({
  toolCalls: [{ name, arguments: JSON.stringify(input) }],
});

type Script = (prompt: string) => FixtureResponse[];

const textOf = ({ messages }: ChatCompletionRequest, role: string) =>
  messages
    .filter((message) => message.role === role)
    .map(({ content }) => (typeof content === "string" ? content : JSON.stringify(content)));

/**
 * A model server on loopback for one test. For each request, `script` gets the conversation's prompt (which holds
 * `# Role: dev`, `This is round 2` and so on) and returns all of that conversation's replies in order. An error that is
 * the last reply is given from then on.
 */
export async function scriptedModel(script: Script) {
  const isOffline = Object.values(networkInterfaces())
    .flat()
    .every((address) => address?.internal);
  const { RUNNER_TOOL_CACHE } = process.env;
  if (!isOffline || !RUNNER_TOOL_CACHE) throw new Error("Run this through `npm run test:agents`.");

  const requests: ChatCompletionRequest[] = [];
  function reply(request: ChatCompletionRequest): FixtureResponse {
    requests.push(request);
    const replies = script(textOf(request, "user").join("\n"));
    const last = replies.at(-1);
    return replies[textOf(request, "assistant").length] ?? (last && "error" in last ? last : { content: "Done." });
  }
  const mock = new LLMock({ port: 0, host: "127.0.0.1", auth: { apiKeys: [MODEL_KEY] } });
  mock.addFixture({ match: { predicate: () => true }, response: reply });
  await mock.start();
  onTestFinished(() => mock.stop());
  return {
    requests,
    url: mock.url,
    codeModeUrl: await serveCodeMode(reply, mock.url),
    /** Give this to the job as RUNNER_TOOL_CACHE. */
    toolCache: RUNNER_TOOL_CACHE,
    /** What the CLI told the model about each tool call of the last conversation. */
    toolResults: () => textOf(requests.at(-1)!, "tool"),
    toolsOffered: () => (requests.at(-1)!.tools ?? []).map((tool) => tool.function.name).toSorted(),
  };
}
export type ScriptedModel = Awaited<ReturnType<typeof scriptedModel>>;

/** Codex's models call tools by writing JavaScript, in a kind of item that the mock library lacks. Other CLIs' requests go on to `plainUrl`. */
async function serveCodeMode(reply: (request: ChatCompletionRequest) => FixtureResponse, plainUrl: string) {
  async function answer(body, response: ServerResponse, isLoggedIn: boolean) {
    const messages = body.input.map((item) => ({
      role: item.role ?? (item.type.endsWith("_output") ? "tool" : "assistant"),
      content: item.content ?? item.output ?? item,
    }));
    const offered = [body, ...body.input].flatMap(({ tools = [] }) => tools.flatMap((tool) => tool.tools ?? tool));
    const names = offered.flatMap(({ name, type, description = "" }) => [
      name ?? type,
      ...[...description.matchAll(/^### `(\w+)`/gm)].map(([, nested]) => nested),
    ]);
    const request = { model: body.model, messages, tools: names.map((name) => ({ function: { name } })) };
    const next = isLoggedIn ? reply(request) : { status: 401, error: { message: "Incorrect API key provided" } };
    if (next.error) {
      response.writeHead(next.status, { "content-type": "application/json", "retry-after": next.retryAfter ?? 1 });
      return void response.end(JSON.stringify({ error: next.error }));
    }
    const [call] = next.toolCalls ?? [];
    const id = `item_${messages.length}`;
    const item = call
      ? {
          type: "custom_tool_call",
          call_id: id,
          name: "exec",
          input: `text(await tools.${call.name}(${call.arguments}))`,
        }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: next.content }] };
    const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ]) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
  const server = createServer((request, response) => {
    if (request.url !== "/v1/responses") return void response.writeHead(404).end();
    if (!String(request.headers.originator).startsWith("codex")) {
      const onward = forward(plainUrl + request.url, { method: request.method, headers: request.headers });
      onward.on("response", (given) => given.pipe(response.writeHead(given.statusCode!, given.headers)));
      return void request.pipe(onward);
    }
    void json(request).then((body) => answer(body, response, request.headers.authorization === `Bearer ${MODEL_KEY}`));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
