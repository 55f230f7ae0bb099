// The built Action against a hub and a model of our own, while a great deal passes through it.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { execa } from "execa";
import { buildAction } from "../scripts/build-action.ts";
import type { Finish } from "../core/messages.ts";
import { assignmentOf } from "../test/agents/assignments.ts";
import { peakOf } from "./measure.ts";

const EVENT = `data: ${JSON.stringify({ type: "content_block_delta", delta: { text: "word ".repeat(200) } })}\n\n`;
const LAST_EVENT = `data: ${JSON.stringify({ type: "message_delta", usage: { output_tokens: 12_345 } })}\n\n`;
const PLAN = `questline-tool plan_submit '{}'`;

/** The worker's peak resident memory in MiB, for an agent that prints `bytes` in lines of `lineChars`. */
export async function outputMemory(bytes: number, lineChars: number): Promise<number> {
  const script = `line=$(head -c ${Math.min(lineChars, 100_000)} /dev/zero | tr '\\0' x); yes "$line"`;
  const lines = lineChars > 100_000 ? `${script} | tr -d '\\n' | fold -b -w ${lineChars}` : script;
  return (await runWorker(`${lines} | head -c ${bytes}; ${PLAN}`)).peakMiB;
}

/** `sentAtFirstByte` is the share of the response that the model had sent when the agent had its first byte. */
export async function proxyStreaming(bytes: number): Promise<{ peakMiB: number; sentAtFirstByte: number }> {
  let sent = 0;
  let sentAtFirstByte = 1;
  const block = Buffer.from(EVENT.repeat(64));
  const model = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    if (request.url?.endsWith("?first")) sentAtFirstByte = sent / bytes;
    else for (; sent < bytes; sent += block.length) if (!response.write(block)) await once(response, "drain");
    response.end(LAST_EVENT);
  };
  const client = `const post = (query, then) => http.request(process.env.ANTHROPIC_BASE_URL + "/v1/messages" + query, { method: "POST", agent: new http.Agent() }, then).end();
    post("", (answer) => answer.once("data", () => post("?first", (other) => other.resume())))`;
  const { peakMiB, finish } = await runWorker(`node -e '${client}' && ${PLAN}`, model);
  if (finish.usage?.tokens !== 2 * 12_345) throw new Error(`The proxy counted ${finish.usage?.tokens} tokens.`);
  return { peakMiB, sentAtFirstByte };
}

async function runWorker(
  script: string,
  model?: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): Promise<{ peakMiB: number; finish: Finish }> {
  const dir = mkdtempSync(join(tmpdir(), "questline-bench-"));
  const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
  let measured: { peakMiB: number; finish: Finish } | undefined;
  let pid: number | undefined;
  const replies: Record<string, object> = { "/token": { value: "made-up-id-token" }, "/worker/tool": { ok: true } };

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ""] = (request.url ?? "").split("?");
    if (path === "/v1/messages") return model?.(request, response);
    if (path === "/worker/finish") {
      measured = { peakMiB: peakOf(pid), finish: (await json(request)) as Finish };
    }
    response.end(JSON.stringify(replies[path] ?? { assignment: null }));
  }

  const server = createServer((request, response) => void answer(request, response));
  try {
    await Promise.all([buildAction(join(dir, "action")), once(server.listen(0, "127.0.0.1"), "listening")]);
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const git = execa({ cwd: join(dir, "app.git"), env: { PATH }, extendEnv: false });
    for (const name of ["app.git", "temp", "home"]) mkdirSync(join(dir, name));
    await git`git init --quiet`;
    await git`git -c user.name=writer -c user.email=writer@example.com commit --quiet --allow-empty --message Start`;
    const config = { targets: [{ cli: "command", argv: ["sh", "-c", script] }] };
    const assignment = assignmentOf("plan", { config }, (await git`git rev-parse HEAD`).stdout);
    replies["/worker/claim"] = { ticket: "made-up-ticket", assignment };
    const env = {
      PATH,
      HOME: join(dir, "home"),
      RUNNER_TEMP: join(dir, "temp"),
      INPUT_HUB: url,
      INPUT_ATTEMPT: "1-a",
      INPUT_TOKEN: "made-up-job-token",
      GITHUB_SERVER_URL: `file://${dir}`,
      GITHUB_REPOSITORY: "app",
      ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/token?version=1`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "made-up-request-token",
      ANTHROPIC_API_KEY: "made-up-model-key",
      ANTHROPIC_BASE_URL: url,
    };
    const worker = execa(process.execPath, [join(dir, "action/index.js")], { env, extendEnv: false });
    pid = worker.pid;
    await worker;
    if (!measured || !("result" in measured.finish.outcome)) throw new Error(`No result: ${JSON.stringify(measured)}`);
    return measured;
  } finally {
    server.close();
    rmSync(dir, { recursive: true, force: true });
  }
}
