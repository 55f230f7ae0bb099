import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readdir, readFile, stat } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { createLog } from "../../cli/serve/log.ts";
import { questline } from "../support/command.ts";
import { folder } from "../support/folder.ts";
import { eventually, story } from "../support/story.ts";

const linesOf = (stdout: string) => stdout.split("\n").map((line) => JSON.parse(line));

function linkFrom(serve: ReturnType<typeof questline>) {
  let said = "";
  serve.stderr.on("data", (chunk) => (said += chunk));
  return eventually(() => /http\S+\/setup\?state=\S+/.exec(said)![0]);
}

test("a first start registers the App from app.yml, for the holder of its link alone, and then runs a quest", async () => {
  const it = await story({ mode: "app" });
  await it.hub.close();
  const { apiUrl, port, privateKey, webhookSecret, clientSecret } = it.hubOptions;
  const { url } = it.hub;
  const cwd = await folder({ ".env": `# Mine\nGITHUB_API_URL=${apiUrl}` });
  const serve = questline(["serve", "--port", String(port)], { cwd, env: { LOG_LEVEL: "debug" } });
  const link = (await linkFrom(serve)).replace("localhost", "127.0.0.1");

  for (const path of ["/", "/setup", "/setup/done?code=1&state=guess"])
    expect((await fetch(url + path)).status).toBe(403);
  expect(await (await fetch(`${link}&owner=a/b&url=${url}`)).text()).toContain('role="alert"');
  const page = await (await fetch(`${link}&owner=acme&url=${url}/`)).text();
  const action = /action="(.+?)"/.exec(page)![1]!;
  const manifest = /name="manifest" value="(.+?)"/.exec(page)![1]!.replaceAll("&quot;", '"');
  expect(action).toContain(`${apiUrl}/organizations/acme/settings/apps/new?state=`);
  expect(JSON.parse(manifest)).toMatchObject({
    name: "Questline acme",
    public: false,
    hook_attributes: { url: it.hub.webhookUrl },
    default_permissions: { checks: "write" },
  });
  const sent = await fetch(action, { method: "POST", body: new URLSearchParams({ manifest }), redirect: "manual" });
  const done = await fetch(sent.headers.get("location")!, { redirect: "manual" });
  expect(done.headers.get("location")).toBe(`${apiUrl}/apps/questline/installations/new`);
  expect((await stat(join(cwd, ".env"))).mode & 0o777).toBe(0o600);
  expect(await readFile(join(cwd, ".env"), "utf8")).toMatch(/^# Mine\n[^]*\nAPP_ID='\d+'\nPRIVATE_KEY=/);

  await eventually(async () => expect((await fetch(`${url}/readyz`)).status).toBe(200));
  await it.start("A private title");
  await eventually(async () => expect(await it.gate()).toMatchObject({ state: "success" }));
  expect(await (await fetch(`${url}/healthz`)).json()).toMatchObject({ status: "ok" });
  const metrics = await (await fetch(`${url}/metrics`)).text();
  expect(metrics).toMatch(/^questline_repositories 1$[^]*^questline_quests_open 1$/m);
  expect(metrics).toMatch(/^questline_http_requests_total\{kind="worker",status="200"} [1-9]/m);
  expect(metrics).toMatch(/^questline_github_requests_total\{status="201"} [1-9]/m);
  expect(metrics).not.toMatch(/acme|private title/);
  expect((await fetch(link)).status).toBe(404);

  serve.kill("SIGTERM");
  const { exitCode, stdout, stderr } = await serve;
  expect(exitCode).toBe(0);
  expect(linesOf(stdout).at(-1)).toMatchObject({ level: "info", msg: "Stopped." });
  for (const secret of [privateKey.split("\n")[1], webhookSecret, clientSecret, "ghs_"]) {
    expect(stdout + stderr).not.toContain(secret);
  }
  expect(await readdir(cwd)).toEqual([".env"]);
});

test("it runs from a .env as Windows saves it, catches up on a label, and answers what is under way when it is stopped", async () => {
  const it = await story({ mode: "app" });
  await it.hub.close();
  await it.start();
  const { appId, privateKey, webhookSecret, apiUrl, port } = it.hubOptions;
  const settings = [
    `APP_ID=${appId}`,
    "PRIVATE_KEY_PATH=app.pem",
    `WEBHOOK_SECRET=${webhookSecret} `,
    `QUESTLINE_URL=${it.hub.url}/`,
    `GITHUB_API_URL=${apiUrl}`,
  ];
  const cwd = await folder({
    ".env": `\uFEFF${settings.join("\r\n")}\r\n`,
    "app.pem": privateKey.replaceAll("\n", "\r\n"),
  });

  const serve = questline(["serve", "--port", String(port)], { cwd });
  await eventually(async () => expect(await it.status()).toBeDefined());
  const headers = { expect: "100-continue", "content-length": 2 };
  const slow = request(`${it.hub.url}/checkup`, { method: "POST", headers });
  await once(slow, "continue");
  serve.kill("SIGTERM");
  await eventually(() => expect(fetch(`${it.hub.url}/healthz`)).rejects.toThrow("fetch failed"));
  const [response] = await once(slow.end("{}"), "response");
  expect(await text(response)).toContain("questline doctor");
  const { exitCode, stdout } = await serve;
  expect(exitCode).toBe(0);
  expect(linesOf(stdout)[0].msg).toContain(`webhook URL is ${it.hub.webhookUrl}`);
});

test("behind Enterprise Server's addresses a quest runs, and no request goes anywhere else", async () => {
  const it = await story({ mode: "app" });
  await it.hub.close();
  const { apiUrl } = it.github;
  const strays: string[] = [];
  const enterprise: typeof fetch = (input, init) => {
    const url = input instanceof Request ? input.url : input.toString();
    const path = /^(?:\/api\/v3(?!\/graphql)|\/api(?=\/graphql$)|(?=\/_services\/token\/))(.*)/.exec(
      url.replace(apiUrl, ""),
    )?.[1];
    if (!path) strays.push(url);
    return fetch(apiUrl + (path ?? "/nowhere"), init);
  };
  await (await it.startHub({ apiUrl: `${apiUrl}/api/v3`, fetch: enterprise })).sweep();
  await it.start();
  await it.settle();
  expect(strays).toEqual([]);
  expect(await it.gate()).toMatchObject({ state: "success" });
  expect((await it.comments()).join() + (await it.pull()).body).not.toMatch(/api\/v3|github\.com/);
});

test("a hub that GitHub refuses is alive, and not ready", async () => {
  const it = await story({ mode: "app", faulty: true });
  const hub = await it.startHub({ port: 0, appId: 1 });
  await hub.sweep();
  expect((await fetch(`${hub.url}/healthz`)).status).toBe(200);
  expect((await fetch(`${hub.url}/readyz`)).status).toBe(503);
});

test("a log line stays JSON, and holds no secret that an error quotes", () => {
  const lines: string[] = [];
  const log = createLog({ webhookSecret: '":"', clientSecret: "hunter2" }, { write: (line) => lines.push(line) });
  const key = "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----";
  log.warn({ deep: [{ key }], token: `ghs_${"a".repeat(36)}` }, 'Bearer eyJa.b.c\nhunter2 and ":"');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    {
      level: "warn",
      deep: [{ key: "[redacted]" }],
      token: "[redacted]",
      msg: "Bearer [redacted]\n[redacted] and [redacted]",
    },
  ]);
});

test.each([
  [{ APP_ID: "mine" }, /APP_ID: [^]*WEBHOOK_SECRET: [^]*QUESTLINE_URL: [^]*PRIVATE_KEY_PATH[^]*questline demo/],
  [{ LOG_LEVEL: "loud" }, /LOG_LEVEL: must be debug, info, warn or error\n/],
  [
    { PRIVATE_KEY: generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "pem" }).toString() },
    /no private key can be read/,
  ],
])("settings that are wrong are named, and nothing is registered (%#)", async (env, message) => {
  const cwd = await folder();
  const { stderr, exitCode } = await questline(["serve"], { cwd, env });
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(await readdir(cwd)).toEqual([]);
});
