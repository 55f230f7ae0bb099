// Runs inside the sandbox, once for each call, so it loads nothing but Node.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json, text } from "node:stream/consumers";
import type { ToolReply } from "../../core/messages.ts";

const USAGE = "Usage: questline-tool NAME [JSON]\n       questline-tool NAME -       (reads the JSON from stdin)";

async function call([url, name, given = "{}", ...extra]: string[]): Promise<string> {
  if (name === "--help" || name === "-h") return USAGE;
  if (!name || extra.length > 0) throw new Error(USAGE);
  const body = given === "-" ? await text(process.stdin) : given;
  const sent = request(`${url}?name=${encodeURIComponent(name)}`, { method: "POST" }).end(body);
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  // Too large a body is refused before it is all sent.
  sent.on("error", () => {});
  const reply = (await json(response)) as ToolReply;
  if (!reply.ok) throw new Error(reply.reason);
  return JSON.stringify(reply.result ?? {});
}

call(process.argv.slice(2)).then(console.log, (error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
