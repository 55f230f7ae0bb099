// Irrelevant webhooks, sent over loopback to `questline serve` and to an empty Probot handler in turn.
import { createHmac, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { CLI, median } from "./measure.ts";

const SECRET = "made-up-webhook-secret";
const DELIVERIES = 2000;
const SENDERS = 8;

/** The hub's rate as a share of the empty handler's, and the API calls that the webhooks caused. */
export async function measureIntake(): Promise<{ ratio: number; requests: number }> {
  let requests = 0;
  const api = createServer((incoming, response) => {
    if (!incoming.url?.startsWith("/app/installations?")) requests++;
    response.setHeader("content-type", "application/json").end("[]");
  });
  await once(api.listen(0, "127.0.0.1"), "listening");
  const env = {
    APP_ID: "1",
    PRIVATE_KEY: generateKeyPairSync("rsa", { modulusLength: 2048 })
      .privateKey.export({ type: "pkcs8", format: "pem" })
      .toString(),
    WEBHOOK_SECRET: SECRET,
    QUESTLINE_URL: "http://127.0.0.1",
    GITHUB_API_URL: `http://127.0.0.1:${(api.address() as AddressInfo).port}`,
  };
  const programs = [[CLI, "serve", "--port", "0"], [join(import.meta.dirname, "empty-probot.ts")]];
  const servers = programs.map((args) =>
    execa(process.execPath, args, { env, extendEnv: false, cwd: import.meta.dirname, reject: false, timeout: 120_000 }),
  );
  try {
    const [hub = 0, floor = 0] = await Promise.all(
      servers.map(async ({ stdout }) =>
        Number(/"port":(\d+)/.exec(String(await once(createInterface(stdout), "line")))?.[1]),
      ),
    );
    const ratios: number[] = [];
    for (let round = 0; round < 5; round++) ratios.push((await timeOf(floor)) / (await timeOf(hub)));
    return { ratio: median(ratios), requests };
  } finally {
    for (const server of servers) server.kill();
    await Promise.all(servers);
    api.close();
  }
}

async function timeOf(port: number): Promise<number> {
  const body = JSON.stringify({
    action: "created",
    installation: { id: 1 },
    repository: { id: 1, full_name: "acme/app", default_branch: "main" },
    issue: { number: 1, body: "A report of the usual length. ".repeat(300) },
    comment: { body: "Thanks!", user: { type: "User" } },
  });
  const headers = {
    "content-type": "application/json",
    "content-length": body.length,
    "x-github-event": "issue_comment",
    "x-github-delivery": "1",
    "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
  };
  const agent = new Agent({ keepAlive: true });
  const sender = async (): Promise<void> => {
    for (let sent = 0; sent < DELIVERIES / SENDERS; sent++) {
      const call = request({ host: "127.0.0.1", port, path: "/api/github/webhooks", method: "POST", headers, agent });
      const [response] = (await once(call.end(body), "response")) as [IncomingMessage];
      if (response.statusCode !== 200) throw new Error(`A webhook got ${response.statusCode}.`);
      await once(response.resume(), "end");
    }
  };
  const began = performance.now();
  await Promise.all(Array.from({ length: SENDERS }, sender));
  agent.destroy();
  return performance.now() - began;
}
