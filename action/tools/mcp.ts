import type { IncomingMessage, ServerResponse } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { defineTool } from "../../agents/tools.ts";
import { PROTOCOL } from "../../core/messages.ts";
import type { ToolName } from "../../core/tools.ts";
import type { Relay } from "./relay.ts";

/** Stateless: a server for each request. It is the low-level one, as the hub and not the SDK checks arguments. */
export async function handleMcp(
  relay: Relay,
  tools: ToolName[],
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const server = new Server({ name: "questline", version: String(PROTOCOL) }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(defineTool) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const reply = await relay.call(params.name, params.arguments ?? {});
    const text = reply.ok ? JSON.stringify(reply.result ?? {}) : reply.reason;
    return { isError: !reply.ok, content: [{ type: "text", text }] };
  });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}
