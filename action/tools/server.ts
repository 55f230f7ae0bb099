import { randomUUID } from "node:crypto";
import { realpathSync, writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseJson } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import type { ToolReply } from "../../core/messages.ts";
import type { ToolName } from "../../core/tools.ts";
import { early, type Job } from "../job.ts";
import { messageOf } from "../outcome.ts";
import type { Sandbox, Service } from "../sandbox/index.ts";
import type { Relay } from "./relay.ts";

/** Leaves room for what the worker wraps around the arguments. */
const MAX_BYTES = LIMITS.messageBytes - 64 * 1024;

export interface ToolServer {
  service: Service;
  mcpUrl: string;
  /** `questline-tool` posts the arguments here, with `?name=`. */
  callUrl: string;
  loadMcp(): void;
}

/** The two doors to one run's tools. */
export async function serveTools(sandbox: Sandbox, relay: Relay, tools: ToolName[]): Promise<ToolServer> {
  // Without a sandbox the port is open to every process on the runner, and to other jobs' agents.
  const base = `/${randomUUID()}`;
  const loadMcp = (): Promise<typeof import("./mcp.ts")> => early(import("./mcp.ts"));

  async function call(name: string, request: IncomingMessage, gone: AbortSignal): Promise<ToolReply> {
    if (!(Number(request.headers["content-length"]) <= MAX_BYTES)) {
      return relay.refuse(name, `The arguments may have ${MAX_BYTES} bytes. Send less.`);
    }
    let args: unknown;
    try {
      args = parseJson((await text(request)).trim() || "{}");
    } catch (error) {
      if (error instanceof RangeError) return relay.refuse(name, `The argument is too large. ${error.message}`);
      // The parser quotes a few characters, which may be too few of a secret to be known for one.
      return relay.refuse(name, `The arguments are not JSON: ${messageOf(error).replace(/, (\.{3})?".*/s, "")}`);
    }
    return relay.call(name, args, gone);
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://tools");
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    if (request.method !== "POST") response.writeHead(405, { allow: "POST" }).end();
    else if (pathname === `${base}/mcp`) await (await loadMcp()).handleMcp(relay, tools, request, response);
    else if (pathname === `${base}/call`)
      response.end(JSON.stringify(await call(searchParams.get("name") ?? "", request, gone.signal)));
    else response.writeHead(404).end();
  }

  const service = await sandbox.serve("tools", (request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  const url = service.url + base;
  return { service, mcpUrl: `${url}/mcp`, callUrl: `${url}/call`, loadMcp: () => void loadMcp() };
}

/** Returns a folder that holds `questline-tool`. It works whatever the agent does to its environment. */
export function installToolCommand(job: Job, callUrl: string): string {
  const folder = job.folder("tool");
  const words = [realpathSync(process.execPath), job.options.scripts.tool, callUrl];
  const quoted = words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`).join(" ");
  // Each of these would slow Node's start, or load the agent's code into it.
  const unset = "unset NODE_OPTIONS NODE_USE_ENV_PROXY NODE_EXTRA_CA_CERTS";
  writeFileSync(join(folder, "questline-tool"), `#!/bin/sh\n${unset}\nexec ${quoted} "$@"\n`, { mode: 0o755 });
  return folder;
}
