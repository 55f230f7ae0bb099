import type { IncomingMessage, ServerResponse } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { CONFIRM_DEFINITION } from "../../agents/confirm.ts";
import { defineTool } from "../../agents/tools.ts";
import { PROTOCOL } from "../../core/messages.ts";
import type { ToolName } from "../../core/tools.ts";
import { early } from "../job.ts";
import type { Relay } from "./relay.ts";

/** Clients give up on a call that reports nothing, many after a minute. The SDK itself keeps the stream alive. */
const PROGRESS_MS = 15_000;

/** Stateless: a server for each request. It is the low-level one, as the hub and not the SDK checks arguments. */
export async function handleMcp(
  relay: Relay,
  tools: ToolName[],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const server = new Server({ name: "questline", version: String(PROTOCOL) }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: [...tools.map(defineTool), ...(relay.confirmUrl ? [CONFIRM_DEFINITION] : [])],
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const { name, arguments: args = {}, _meta: { progressToken } = {} } = params;
    let progress = 0;
    const beat = setInterval(() => {
      if (progressToken === undefined) return;
      progress += 1;
      void early(sendNotification({ method: "notifications/progress", params: { progressToken, progress } }));
    }, PROGRESS_MS);
    const reply = await relay.call(name, args, signal).finally(() => clearInterval(beat));
    const text = reply.ok ? JSON.stringify(reply.result ?? {}) : reply.reason;
    return { isError: !reply.ok, content: [{ type: "text", text }] };
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}
