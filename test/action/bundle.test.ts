import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { sandboxAvailable } from "../../action/sandbox/index.ts";
import { claude } from "../../agents/adapters/claude.ts";
import { ACTION_DIR } from "../../cli/assets.ts";
import { filesOf, SYSTEM_PATH, workerRig } from "../agents/worker-rig.ts";

const sandbox = await sandboxAvailable();
const agent = (script) => ({ config: { sandbox, targets: [{ cli: "command", argv: ["sh", "-c", script] }] } });

/** The built Action as a checkout has it, in a repository that is CommonJS and ignores JavaScript. */
async function committedAction() {
  const rig = workerRig({ "package.json": '{"type":"commonjs"}', ".gitignore": "*.js\n*.cjs\ndist\nlib\nbin\n" });
  await cp(ACTION_DIR, join(rig.origin, "action"), { recursive: true });
  rig.commit({});
  rig.git("clone", "--quiet", ".", join(rig.dir, "app.git"));
  const requests = [];
  const routes = {
    "/token": async () => ({ value: "made-up-oidc-token" }),
    "/worker/claim": async () => ({ ticket: "made-up-ticket", assignment: await rig.hub.claim() }),
    "/worker/progress": async () => ({}),
    "/worker/tool": (body) => rig.hub.callTool(body),
    "/worker/checkpoint": async (body) => (await rig.hub.checkpoint(body)) ?? {},
    "/worker/finish": async (body) => ({ assignment: await rig.hub.finish(body) }),
  };
  async function answer(request, response) {
    requests.push(`${request.url} ${request.headers.authorization}`);
    const body = request.method === "POST" ? await json(request).catch(() => ({})) : undefined;
    response.end(JSON.stringify(await routes[request.url.split("?")[0]](body)));
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    PATH: SYSTEM_PATH,
    INPUT_HUB: `${url}/`,
    INPUT_ATTEMPT: "7-a",
    INPUT_TOKEN: "made-up-job-token",
    GITHUB_SERVER_URL: "file://",
    GITHUB_REPOSITORY: `${rig.dir.slice(1)}/app`,
    RUNNER_TEMP: join(rig.dir, "temp"),
    ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/token?v=1`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: "made-up-request-token",
  };
  const start = (more = {}) =>
    execa(process.execPath, [join(rig.dir, "app.git/action/index.js")], {
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
    });
  return { rig, url, requests, start };
}

test("the committed Action claims by OIDC, works, and masks its tokens", async () => {
  const { rig, url, requests, start } = await committedAction();
  rig.assign("implement", agent(`grep -q 'Role: dev' && questline-tool task_complete '{"summary":"Done"}'`));
  const { exitCode, stdout, stderr } = await start();
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
  expect(rig.hub.finishes).toMatchObject([{ outcome: { result: { summary: "Done" } } }]);
  expect(requests.slice(0, 2)).toEqual([
    `/token?v=1&audience=${encodeURIComponent(url)} Bearer made-up-request-token`,
    "/worker/claim Bearer made-up-oidc-token",
  ]);
  expect(requests).toContain("/worker/finish Bearer made-up-ticket");
  expect(stdout.match(/^.*made-up.*$/gm)).toEqual(["::add-mask::made-up-oidc-token", "::add-mask::made-up-ticket"]);

  const unpermitted = await start({ ACTIONS_ID_TOKEN_REQUEST_URL: "" });
  expect(unpermitted.exitCode).toBe(1);
  expect(unpermitted.stdout).toMatch(/^::error::.*id-token: write/m);
});

test("a cancelled job saves its work before it exits", async () => {
  const { rig, start } = await committedAction();
  rig.assign("implement", agent("echo half > new; echo written; sleep 600"));
  const job = start();
  let log = "";
  job.stdout.on("data", (chunk) => (log += chunk));
  await vi.waitFor(() => expect(log).toContain("| written"), 30_000);
  job.kill("SIGINT");
  expect((await job).exitCode).toBe(1);
  expect(rig.hub.checkpoints.map(filesOf)).toEqual([{ new: "half\n" }]);
});

test("the committed Action serves its tools over MCP", async () => {
  const { rig, start } = await committedAction();
  const standIn = `#!/usr/bin/env node
    const config = process.argv.find((word) => word.startsWith("--mcp-config="));
    const params = { name: "verdict_submit", arguments: { verdict: "approve", summary: "Fine" } };
    if (!config) console.log("${claude.package.version}");
    else fetch(JSON.parse(config.slice(13)).mcpServers.questline.url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    }).then((response) => response.text());`;
  mkdirSync(join(rig.dir, "programs"));
  writeFileSync(join(rig.dir, "programs/claude"), standIn, { mode: 0o755 });
  rig.assign("security", { config: { sandbox } });
  await start({ PATH: `${rig.dir}/programs:${SYSTEM_PATH}`, ANTHROPIC_API_KEY: "made-up-model-key" });
  expect(rig.hub.finishes).toMatchObject([{ cli: "claude", outcome: { result: { verdict: "approve" } } }]);
});
