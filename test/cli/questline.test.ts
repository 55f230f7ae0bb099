// The built command, run as a user runs it.
import { once } from "node:events";
import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Octokit } from "@octokit/rest";
import { execa } from "execa";
import { expect, test } from "vitest";
import { questline } from "../support/command.ts";
import { folder } from "../support/folder.ts";
import { agentSource } from "../support/script.ts";
import { at, configText, eventually } from "../support/story.ts";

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

test.each([
  ["app", 2],
  ["actions", 5],
])(
  "`local --mode %s` serves the default branch, takes a quest over REST, and leaves the folder as it was",
  async (mode, jobs) => {
    const dir = await folder({
      "tools/agent.cjs": agentSource({}),
      ".github/questline.yml": configText({ label: "do it" }),
    });
    const git = execa({ cwd: dir, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
    await git`git init --initial-branch master`;
    await git`git add --all`;
    await git`git -c user.name=writer -c user.email=writer@example.com commit --message Start`;
    await git`git switch --orphan elsewhere`;
    const state = async () => (await git`sh -c ${"git for-each-ref; git status --short; git count-objects"}`).stdout;
    const before = await state();

    const local = questline(["local", "--repo", dir, "--json", "--latency", "1", "--mode", mode]);
    const served = JSON.parse((await once(createInterface(local.stdout), "line"))[0]);
    expect(Object.keys(served)).toEqual(["apiUrl", "hubUrl", "repo", "cloneUrl", "tokens"]);
    expect(Object.keys(served.tokens)).toEqual(["admin", "writer", "triager", "reader"]);
    const { rest } = new Octokit({ baseUrl: served.apiUrl, auth: served.tokens.writer });
    await rest.issues.create({ ...at, title: "Greet people", labels: ["do it"] });
    await eventually(async () => expect((await rest.pulls.list(at)).data).toMatchObject([{ base: { ref: "master" } }]));
    expect(await (await fetch(`${served.apiUrl}/_local/stats`)).json()).toEqual({
      jobs,
      requests: expect.any(Number),
      writes: expect.any(Number),
    });
    expect((await git`git ls-remote ${served.cloneUrl}`).stdout).toContain("refs/questline/1/1/task-1");

    local.kill("SIGINT");
    expect(await local).toMatchObject({ exitCode: 0, stderr: "" });
    expect(await state()).toBe(before);
  },
);

test.each([
  [["local"], {}, /is not a git repository/],
  [["local", "--secret", "NOT_SET"], {}, /NOT_SET: that environment variable is not set/],
  [["local", "--latency", "soon"], {}, /whole number of milliseconds/],
])("%j says what is wrong and what to do", async (args, env, message) => {
  const { stderr, exitCode } = await questline(args, { cwd: await folder(), env });
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
