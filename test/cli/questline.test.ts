// The built command, run as a user runs it.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Octokit } from "@octokit/rest";
import { execa, type Options } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { agentSource } from "../support/script.ts";
import { at, configText, eventually, story } from "../support/story.ts";

const CLI = resolve("dist/cli/questline.js");

function questline(args: string[], options: Pick<Options, "cwd" | "env"> = {}) {
  const env = { PATH: process.env.PATH, ...options.env };
  const run = execa(process.execPath, [CLI, ...args], {
    ...options,
    env,
    extendEnv: false,
    reject: false,
    timeout: 80_000,
  });
  onTestFinished(async () => {
    run.kill();
    await run;
  });
  return run;
}

async function folder(files: Record<string, string> = {}) {
  const dir = await mkdtemp(join(tmpdir(), "questline-test-"));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    await mkdir(join(dir, path, ".."), { recursive: true });
    await writeFile(join(dir, path), text);
  }
  return dir;
}

test("`demo` shows a failed verification, a security finding fixed and the merged diff, even with no sandbox", async () => {
  const [programs, scratch] = [await folder(), await folder()];
  await writeFile(join(programs, "bwrap"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const { stdout, stderr, exitCode } = await questline(["demo"], {
    env: { PATH: `${programs}:${process.env.PATH}`, TMPDIR: scratch },
  });
  expect({ stderr, exitCode }).toEqual({ stderr: "", exitCode: 0 });
  expect(stdout).toMatch(
    /agent is scripted[^]*runs without one[^]*Verification failed[^]*path traversal[^]*gate on \w+: success[^]*\+ {2}if \(!\(await listNotes/,
  );
  expect(await readdir(scratch)).toEqual([]);
});

test("`local` serves the default branch, takes a quest over REST, and leaves the folder as it was", async () => {
  const dir = await folder({ "tools/agent.cjs": agentSource({}), ".github/questline.yml": configText() });
  const git = execa({ cwd: dir, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
  await git`git init --initial-branch master`;
  await git`git add --all`;
  await git`git -c user.name=writer -c user.email=writer@example.com commit --message Start`;
  await git`git switch --orphan elsewhere`;
  const state = async () => (await git`sh -c ${"git for-each-ref; git status --short; git count-objects"}`).stdout;
  const before = await state();

  const local = questline(["local", "--repo", dir, "--json", "--latency", "1"]);
  const served = JSON.parse((await once(createInterface(local.stdout), "line"))[0]);
  expect(Object.keys(served)).toEqual(["apiUrl", "hubUrl", "repo", "cloneUrl", "tokens"]);
  expect(Object.keys(served.tokens)).toEqual(["admin", "writer", "triager", "reader"]);
  const { rest } = new Octokit({ baseUrl: served.apiUrl, auth: served.tokens.writer });
  await rest.issues.create({ ...at, title: "Greet people", labels: ["quest"] });
  await eventually(async () => expect((await rest.pulls.list(at)).data).toMatchObject([{ base: { ref: "master" } }]));
  expect(await (await fetch(`${served.apiUrl}/_local/stats`)).json()).toEqual({
    jobs: 2,
    requests: expect.any(Number),
    writes: expect.any(Number),
  });
  expect((await git`git ls-remote ${served.cloneUrl}`).stdout).toContain("refs/questline/1/1/task-1");

  local.kill("SIGINT");
  expect(await local).toMatchObject({ exitCode: 0, stderr: "" });
  expect(await state()).toBe(before);
});

test("`serve` runs the hub from a .env as Windows saves it, catches up on a label that it missed, and stops on a signal", async () => {
  const it = await story();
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
  await eventually(async () => expect(await it.gate()).toMatchObject({ state: "success" }));
  serve.kill("SIGTERM");
  const { exitCode, stdout } = await serve;
  expect(exitCode).toBe(0);
  expect(stdout).toContain(`webhook URL is ${it.hub.webhookUrl}`);
});

test.each([
  [["serve"], {}, /APP_ID: [^]*WEBHOOK_SECRET: [^]*QUESTLINE_URL: [^]*PRIVATE_KEY_PATH[^]*npm start/],
  [["serve"], { LOG_LEVEL: "loud" }, /LOG_LEVEL: must be debug, info, warn or error\n/],
  [
    ["serve"],
    { PRIVATE_KEY: generateKeyPairSync("ed25519").publicKey.export({ type: "spki", format: "pem" }).toString() },
    /no private key can be read/,
  ],
  [["local"], {}, /is not a git repository/],
  [["local", "--secret", "NOT_SET"], {}, /NOT_SET: that environment variable is not set/],
  [["local", "--latency", "soon"], {}, /whole number of milliseconds/],
  [["local", "--mode", "actions"], {}, /only `app` mode/],
])("%j says what is wrong and what to do", async (args, env, message) => {
  const { stderr, exitCode } = await questline(args, { cwd: await folder(), env });
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
