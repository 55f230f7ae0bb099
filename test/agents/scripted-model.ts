import { networkInterfaces } from "node:os";
import { type ChatCompletionRequest, type FixtureResponse, LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";

/** The scripted model refuses any other. */
export const MODEL_KEY = "made-up-model-key";

export const use = (name: string, input: object): FixtureResponse => ({
  toolCalls: [{ name, arguments: JSON.stringify(input) }],
});
export const bash = (command: string) => use("Bash", { command });
export const write = (path: string, content: string) => use("Write", { file_path: `/questline/tree/${path}`, content });
export const submit = (tool: string, input: object) => use(`mcp__questline__${tool}`, input);

const textOf = ({ messages }: ChatCompletionRequest, role: string) =>
  messages
    .filter((message) => message.role === role)
    .map(({ content }) => (typeof content === "string" ? content : JSON.stringify(content)));

/**
 * A model server on loopback for one test. For each request, `script` gets the conversation's prompt (which holds
 * `# Role: dev`, `This is round 2` and so on) and returns all of that conversation's replies in order.
 */
export async function scriptedModel(script: (prompt: string) => FixtureResponse[]) {
  const isOffline = Object.values(networkInterfaces())
    .flat()
    .every((address) => address?.internal);
  const { RUNNER_TOOL_CACHE } = process.env;
  if (!isOffline || !RUNNER_TOOL_CACHE) throw new Error("Run this through `npm run test:agents`.");

  const requests: ChatCompletionRequest[] = [];
  const mock = new LLMock({ port: 0, host: "127.0.0.1", auth: { apiKeys: [MODEL_KEY] } });
  mock.addFixture({
    match: { predicate: () => true },
    response(request) {
      requests.push(request);
      return script(textOf(request, "user").join("\n"))[textOf(request, "assistant").length] ?? { content: "Done." };
    },
  });
  await mock.start();
  onTestFinished(() => mock.stop());
  return {
    requests,
    /** The repository's secrets. */
    secrets: { ANTHROPIC_API_KEY: MODEL_KEY, ANTHROPIC_BASE_URL: mock.url },
    /** Give this to the job as RUNNER_TOOL_CACHE. */
    toolCache: RUNNER_TOOL_CACHE,
    /** What the CLI told the model about each tool call of the last conversation. */
    toolResults: () => textOf(requests.at(-1)!, "tool"),
    toolsOffered: () =>
      requests
        .at(-1)!
        .tools!.map((tool) => tool.function.name)
        .toSorted(),
  };
}
