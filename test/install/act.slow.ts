// A whole quest whose worker jobs are run by act, from the files that `init` wrote. The stand-in's own job only lends
// act its tokens and addresses.
import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { resolve } from "node:path";
import { execa } from "execa";
import { expect, onTestFailed, test } from "vitest";
import { ACTION_PATH } from "../../core/names.ts";
import { folder } from "../support/folder.ts";
import { story } from "../support/story.ts";

const LENT =
  /^(ACTIONS_|GITHUB_(API_URL|GRAPHQL_URL|SERVER_URL|REPOSITORY(_ID|_OWNER)?|RUN_ID|RUN_ATTEMPT|WORKFLOW_REF)$)/;

const handingOver = (dir: string, act: string) => `
const { env } = process;
if (!env.INPUT_ATTEMPT) import(${JSON.stringify(`${dir}/${ACTION_PATH}/index.js`)});
else process.exitCode = require("node:child_process").spawnSync(${JSON.stringify(act)}, [
  "workflow_dispatch", "--job", "work", "--directory", ${JSON.stringify(dir)}, "--platform", "ubuntu-24.04=-self-hosted",
  "--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-",
  "--input", "attempt=" + env.INPUT_ATTEMPT, "--secret", "GITHUB_TOKEN=" + env.INPUT_TOKEN,
  ...Object.keys(env).filter((name) => ${LENT}.test(name)).flatMap((name) => ["--env", name + "=" + env[name]]),
], { stdio: "inherit", env: { PATH: ${JSON.stringify(process.env.PATH)}, HOME: env.RUNNER_TEMP, ACT_DISABLE_VERSION_CHECK: "1" } }).status ?? 1;
`;

test.each(["app", "actions"] as const)("act runs the generated worker job in %s mode", async (mode) => {
  // act contacts outside addresses as it starts.
  expect(Object.keys(networkInterfaces())).toEqual(["lo"]);
  const dir = await folder();
  const act = (await execa`which act`).stdout;
  const action = {
    [`${ACTION_PATH}/action.yml`]: readFileSync("action/action.yml", "utf8").replace("index.js", "index.cjs"),
    [`${ACTION_PATH}/index.cjs`]: handingOver(dir, act),
  };
  const it = await story({ mode, action });
  const run = execa({ cwd: dir });
  await run`git init --quiet --initial-branch main`;
  const choice = mode === "app" ? ["--hub", it.hub.url] : [];
  await run`${process.execPath} ${resolve("dist/cli/questline.js")} init ${choice}`;
  await run`git add --all`;
  await run`git -c user.name=ci -c user.email=ci@example.com commit --quiet --message Install`;

  await it.start();
  await it.settle();
  const logs = it.github.jobs().map(({ log }) => log.replace(/^.*PROMPT .*\n/gm, ""));
  const byAct = logs.filter((log) => /Success - Main \.\/\.github\/questline\/action/.test(log));
  onTestFailed(() => console.log(logs.map((log) => log.slice(-1500)).join("\n")));
  expect(byAct).toHaveLength(2);
  expect(await it.gate()).toMatchObject({ state: "success" });
});
