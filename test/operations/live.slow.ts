import { expect, test } from "vitest";
import { questline, userEnv } from "../support/command.ts";
import { folder } from "../support/folder.ts";
import { at, eventually, hasSandbox, held, type Story, story } from "../support/story.ts";

const config = { targets: [{ cli: "claude" }], verify: ["test -f README.md"] };

async function doctor(it: Story, ...args: string[]) {
  const run = questline(["doctor", "--repo", "acme/app", "--live", "--json", ...args], {
    cwd: await folder(),
    env: userEnv(it),
  });
  const report = run.then(({ stdout, stderr }) => {
    expect(stderr).toBe("");
    const { findings } = JSON.parse(stdout) as { findings: Record<string, string>[] };
    const from = findings.findIndex(({ check }) => check === "quest");
    return Object.fromEntries(
      findings.slice(from).map(({ check, status, message }) => [check, `${status}: ${message}`]),
    );
  });
  return { run, report };
}

async function traces(it: Story) {
  await it.sweep();
  const { issues } = it.as("admin");
  return {
    refs: await it.readGit("for-each-ref", "--format=%(refname)", "refs/heads", "refs/questline"),
    main: await it.tip("main"),
    open: (await issues.listForRepo(at)).data,
    labels: (await issues.listLabelsForRepo(at)).data.filter(({ name }) => name.includes("doctor")),
  };
}

const clean = (main: string) => ({ refs: "refs/heads/main\nrefs/heads/questline/ledger", main, open: [], labels: [] });
const proved = expect.stringMatching(/^ok: /);

test.each(["app", "actions"] as const)(
  "in %s mode it runs a quest with no model key, never passes the gate, and cleans up",
  async (mode) => {
    const it = await story({ mode, config, latencyMs: mode === "app" ? 0 : 10 });
    await it.commit(
      "main",
      ".github/workflows/ci.yml",
      "on: workflow_dispatch\njobs: {ci: {runs-on: x, steps: [run: ls]}}",
    );
    const main = await it.commit("main", "later.txt", "After that change.");
    expect(await (await doctor(it)).report).toEqual({
      quest: expect.stringMatching(/^ok: #1 went from its label to pull request #2/),
      [mode === "app" ? "identity" : "check updates"]: proved,
      sandbox: expect.stringMatching(hasSandbox ? /^ok/ : /^unknown/),
      "hidden checks": proved,
      "old workflows": proved,
      "scripted gate": proved,
      "label case": proved,
      "custom refs": proved,
      "clean-up": proved,
    });
    const { head } = await it.pull(2);
    const files = await it.readGit("ls-tree", "-r", "--name-only", head.sha);
    expect(files).toMatch(/later\.txt[^]*questline-doctor\.txt/);
    expect(files).not.toContain("ci.yml");
    expect(await it.gate(2)).toMatchObject({ state: "failure" });
    expect(await traces(it)).toEqual(clean(main));
  },
);

test("a quest that stops is a fault with its reason, and proves nothing that it did not reach", async () => {
  const it = await story({ mode: "app", config: { ...config, setup: ["echo no such package; false"] } });
  const main = await it.tip("main");
  expect(await (await doctor(it)).report).toMatchObject({
    quest: expect.stringMatching(/^fault: [^]*no such package/),
    "old workflows": expect.stringMatching(/^unknown/),
    "scripted gate": expect.stringMatching(/^unknown/),
    "clean-up": proved,
  });
  expect(await traces(it)).toEqual(clean(main));
});

test("interrupted while no runner comes, it says so, cleans up, and leaves a person's branch of the same name", async () => {
  const it = await held({ mode: "app", config });
  await it.branch("quest/1");
  const { run, report } = await doctor(it);
  await eventually(() => expect(it.github.jobs()).toHaveLength(1));
  run.kill("SIGINT");
  expect(await report).toMatchObject({ quest: "fault: Stopped while waiting for a runner.", "clean-up": proved });
  expect((await run).exitCode).toBe(1);
  expect(await traces(it)).toMatchObject({
    refs: "refs/heads/main\nrefs/heads/quest/1\nrefs/heads/questline/ledger",
    open: [],
  });
});
