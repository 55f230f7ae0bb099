// What a team's runner has on it: tools, a database and a private registry, all real and all on loopback.
import { once } from "node:events";
import { globSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import { installPackage } from "../../action/install.ts";
import { allowedEnvironment } from "../../action/sandbox/environment.ts";
import { plant, scratch } from "../action/sandbox/harness.ts";
import { SYSTEM_PATH } from "../agents/worker-rig.ts";
import { type Story, story } from "../support/story.ts";

export const ROOT = join(import.meta.dirname, "../..");
const VERSIONS = { pnpm: "12.31.0", verdaccio: "6.10.4" };
const PATIENCE_MS = 1_000_000;

/** The folder to put on the PATH. */
export async function tool(name: keyof typeof VERSIONS) {
  const options = { toolCache: join(ROOT, "node_modules/.cache/questline-tools"), env: process.env, log() {} };
  const { root } = await installPackage({ name, program: name, version: VERSIONS[name] }, options);
  return join(root, "node_modules/.bin");
}

/** Runs programs as a developer would, with none of this machine's settings. */
export function shell(cwd: string, PATH = process.env.PATH) {
  const env = { ...allowedEnvironment({ ...process.env, PATH }), HOME: scratch(), GIT_CONFIG_NOSYSTEM: "1" };
  return execa({ cwd, env, extendEnv: false, stdin: "ignore" });
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function serve([program, ...args]: [string, ...string[]], isReady: () => Promise<unknown>) {
  const server = execa(program, args, { env: { PATH: SYSTEM_PATH }, extendEnv: false, stdin: "ignore" });
  const ended = server.catch((error: Error) => error);
  onTestFinished(async () => {
    server.kill();
    await ended;
  });
  await Promise.race([vi.waitFor(isReady, { timeout: 120_000, interval: 200 }), server]);
}

export async function startPostgres() {
  const [bin] = globSync("/usr/lib/postgresql/*/bin");
  if (!bin) throw new Error("This story needs the package postgresql of Debian or Ubuntu.");
  const [data, port] = [join(scratch(), "data"), String(await freePort())];
  // PostgreSQL refuses to run as root, which CI often is.
  const asUser = ["--dev-bind", "/", "/", "--unshare-user", "--uid", "65534", "--unshare-pid", "--die-with-parent"];
  await execa("bwrap", [...asUser, `${bin}/initdb`, "--no-sync", "--no-locale", "-A", "trust", "-U", "app", data]);
  const address = ["-h", "127.0.0.1", "-p", port];
  const query = async (sql: string) =>
    (await execa(`${bin}/psql`, [...address, "-U", "app", "-XAtc", sql, "postgres"])).stdout;
  await serve(["bwrap", ...asUser, `${bin}/postgres`, "-D", data, "-F", "-k", "", ...address], () => query("select 1"));
  return { port: Number(port), query };
}

/** Nothing in it can be read without the token. */
export async function startVerdaccio() {
  const [dir, host] = [scratch(), `127.0.0.1:${await freePort()}`];
  const config = {
    storage: "storage",
    auth: { htpasswd: { file: "htpasswd" } },
    packages: { "**": { access: "$authenticated", publish: "$authenticated" } },
    middlewares: { audit: { enabled: false } },
    log: { type: "stdout", level: "error" },
  };
  writeFileSync(join(dir, "config.json"), JSON.stringify(config));
  const program = join(await tool("verdaccio"), "verdaccio");
  await serve([program, "-c", join(dir, "config.json"), "-l", host], () => fetch(`http://${host}/-/ping`));
  const account = await fetch(`http://${host}/-/user/org.couchdb.user:ci`, {
    method: "PUT",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: "ci", password: "made-up-password" }),
  });
  const { token } = (await account.json()) as { token: string };

  async function publish(name: string, source: string) {
    const folder = scratch();
    plant(folder, { "package.json": JSON.stringify({ name, version: "1.0.0", type: "module" }), "index.js": source });
    await shell(folder)`npm publish --registry http://${host} --//${host}/:_authToken=${token}`;
  }
  return { host, token, publish };
}

/** Commits what a folder holds, for a story's `from`. */
export async function committed(dir: string) {
  const run = shell(dir);
  await run`git init --quiet --initial-branch main`;
  await run`git add --all`;
  await run`git -c user.name=writer -c user.email=writer@example.com commit --quiet --message Start`;
  return { dir, ref: "main" };
}

export const logOf = (it: Story) =>
  it.github
    .jobs()
    .map(({ log }) => log.replace(/^\| PROMPT .*\n/gm, ""))
    .join("\n");

/** A quest with the sandbox on, as far as its green gate, however long its installs take. */
export async function quest(options: NonNullable<Parameters<typeof story>[0]>, together = 1) {
  const it = await story({ ...options, config: { ...options.config, sandbox: true }, fresh: true });
  if (together > 1) it.together(together, PATIENCE_MS);
  await it.start();
  await it.settle(PATIENCE_MS);
  if ((await it.pulls()).length === 0) throw new Error([...(await it.comments()), logOf(it).slice(-8_000)].join("\n"));
  expect(await it.gate()).toMatchObject({ state: "success" });
  return it;
}

/** With this project's Node first, and npm from wherever it is. */
export const pathWith = (...folders: string[]) => [...folders, dirname(process.execPath), process.env.PATH].join(":");
