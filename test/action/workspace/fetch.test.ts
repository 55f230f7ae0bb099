import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openWorkspace } from "../../../action/workspace/index.ts";
import { listen, plant, scratch } from "../sandbox/harness.ts";
import { createOrigin, sh } from "./harness.ts";

const TOKEN = "made-up-job-token";
const CREDENTIAL = btoa(`x-access-token:${TOKEN}`);

/** A private repository over HTTP, and a workspace whose git calls are recorded. */
async function startFetching(token = TOKEN) {
  const origin = createOrigin();
  const { url } = await listen((request, response) => {
    if (request.headers.authorization !== `Basic ${CREDENTIAL}`) return void response.writeHead(403).end();
    const advertise = request.method === "GET";
    const args = ["upload-pack", "--stateless-rpc", ...(advertise ? ["--advertise-refs"] : []), origin.dir];
    const git = spawn("git", args, { env: { PATH: process.env.PATH, GIT_PROTOCOL: "version=2" } });
    response.setHeader("content-type", `application/x-git-upload-pack-${advertise ? "advertisement" : "result"}`);
    request.pipe(git.stdin);
    git.stdout.pipe(response);
  });
  const [dir, bin] = [scratch(), scratch()];
  plant(bin, { calls: "", git: `#!/bin/sh\necho "$@" >> ${bin}/calls\nexec ${sh(bin, "command -v git")} "$@"\n` });
  // Settings of the runner's that would send the fetch nowhere, if the worker's git read them.
  plant(bin, { ".gitconfig": `[url "file://${bin}/missing"]\ninsteadOf = ${url}` });
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: bin, GIT_CONFIG_GLOBAL: join(bin, ".gitconfig") };
  const workspace = await openWorkspace({ dir, cloneUrl: `${url}/acme/app.git`, token: () => token, env });
  return { origin, workspace, dir, calls: () => sh(bin, "cat calls") };
}

test("commits on custom refs come in one call, only once, and the token is left nowhere", async () => {
  const { origin, workspace, dir, calls } = await startFetching();
  const [first, base, task] = ["1", "2", "3"].map((a) => origin.commit({ a })) as [string, string, string];
  sh(origin.dir, `git update-ref refs/questline/12/1/task-1 ${task}; git update-ref refs/heads/main ${base}`);
  await Promise.all([workspace.fetch([base, task]), workspace.fetch([task])]);
  await workspace.fetch([first, base]);
  const copy = await workspace.copy({ commit: task });
  expect(sh(copy.tree, "git log --format=%H; git remote").split("\n")).toEqual([task, base, first]);
  expect(calls().match(/^fetch/gm)).toHaveLength(1);
  expect(calls() + sh(dir, "grep -ra '' .")).not.toMatch(new RegExp(`${TOKEN}|${CREDENTIAL}`));
});

test("a long history is cut short, and git still works in the copy", async () => {
  const { origin, workspace } = await startFetching();
  const record = "commit refs/heads/main\\ncommitter writer <writer@example.com> 1 +0000\\ndata 0\\n";
  const commit = sh(origin.dir, `printf '${record.repeat(30)}' | git fast-import --quiet; git rev-parse main`);
  const copy = await workspace.copy({ commit });
  expect(sh(copy.tree, "git commit -qm mine --allow-empty; git rev-list --count HEAD")).toBe("21");
});

test("a bad id, a missing commit and a refused token each say what is wrong", async () => {
  const { origin, workspace } = await startFetching();
  const commit = origin.commit({ a: "a" });
  await expect(workspace.fetch(["--all"])).rejects.toThrow('"--all" is not a full commit id');
  await expect(workspace.fetch(["1".repeat(40)])).rejects.toThrow(/^git fetch failed/);
  await workspace.fetch([commit]);
  await expect((await startFetching("expired")).workspace.fetch([commit])).rejects.toThrow(/^git fetch failed.*403/);
});
