import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { readSite } from "../../cli/doctor/site.ts";
import { GATE_RULESET, labels } from "../../cli/installation.ts";
import { Mirror, Moved, workSteps } from "../../cli/uninstall/work.ts";
import { GATE } from "../../core/names.ts";
import { questline, userEnv } from "../support/command.ts";
import { folder } from "../support/folder.ts";
import { at, delivered, type Story, story } from "../support/story.ts";

async function cloneOf(it: Story) {
  const cwd = await folder();
  const git = execa({ cwd, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
  await git`git clone --quiet ${it.repository.cloneUrl} .`;
  const uninstall = (args: string[] = [], role: "admin" | "writer" = "admin") =>
    questline(["uninstall", ...args], { cwd, env: userEnv(it, role) });
  return { cwd, git, uninstall };
}

const refsOf = async (it: Story) =>
  (await it.readGit("for-each-ref", "--format=%(refname)", "refs/heads", "refs/questline")).split("\n");

test("with no hub it frees the default branch first, deletes nothing that it has not saved, and can be run again", async () => {
  const it = await delivered({ mode: "app" });
  await it.hub.close();
  const { repos, issues, git: data } = it.as("admin");
  await issues.createLabel({ ...at, ...labels({ label: "quest" })[1]! });
  await it.branch("quest/77");
  const bytes = Buffer.from([0, 255, 13, 10]);
  await it.branch("scratch");
  const file = { ...at, branch: "scratch", path: "logo.bin", message: "Add", content: bytes.toString("base64") };
  const sha = (await repos.createOrUpdateFileContents(file)).data.commit.sha!;
  await data.createRef({ ...at, ref: "refs/questline/9/1/task-1", sha });
  const ruleset_id = (await repos.getRepoRulesets(at)).data.find(({ name }) => name === GATE_RULESET)!.id;
  const checks = (...names: string[]) => {
    const required_status_checks = names.map((context) => ({ context }));
    const parameters = { strict_required_status_checks_policy: false, required_status_checks };
    return [{ type: "required_status_checks" as const, parameters }];
  };
  await repos.updateRepoRuleset({ ...at, ruleset_id, rules: checks(GATE, "ci") });
  const { cwd, git, uninstall } = await cloneOf(it);
  const [refs, mark] = [await refsOf(it), it.traffic.length];
  const writes = () => it.traffic.slice(mark).flatMap((each) => ("isWrite" in each && each.isWrite ? each.path : []));

  expect(await uninstall([], "writer")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Only an admin"),
  });
  const rehearsed = await uninstall(["--dry-run"]);
  expect(rehearsed.stdout).toMatch(
    /ruleset[^]*Stop the quest on #1[^]*\.patch[^]*Delete questline\/ledger[^]*Nothing was changed/,
  );
  expect({ writes: writes(), refs: await refsOf(it) }).toEqual({ writes: [], refs });
  expect((await git`git status --short --ignored`).stdout).toBe("");

  const unsaved = await uninstall(["--save-to", "README.md/here"]);
  expect(unsaved).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/ENOTDIR[^]*run this again/) });
  expect(await refsOf(it)).toEqual(refs);
  expect(writes().slice(0, 3).join(" ")).toMatch(/rulesets\/\d+ \S+rulesets\/\d+ \S+labels\/quest$/);

  await writeFile(join(cwd, ".github/questline.yml"), "# An edit in no commit\n");
  expect((await uninstall()).stderr).toContain("Commit or discard those edits");
  await git`git checkout -- .github`;
  expect(await uninstall()).toMatchObject({ exitCode: 0, stderr: "" });
  expect(await refsOf(it)).toEqual(["main", "quest/1", "quest/77", "scratch"].map((name) => `refs/heads/${name}`));
  expect((await repos.getRepoRulesets(at)).data).toHaveLength(1);
  expect((await repos.getRepoRuleset({ ...at, ruleset_id })).data.rules).toEqual(checks("ci"));
  expect((await issues.listLabelsForRepo(at)).data.map(({ name }) => name)).toEqual(["quest"]);
  expect(await it.labels()).toEqual([]);
  expect((await git`git ls-files .github`).stdout).toBe("");
  expect((await git`git ls-files --others --exclude-standard`).stdout).toBe("");

  const saved = (await readdir(join(cwd, "questline-unmerged"))).map((name) => `questline-unmerged/${name}`);
  expect(saved.join(" ")).toMatch(/gitignore \S+1-1-task-1-\w+\.patch \S+9-1-task-1-\w+\.patch \S+ledger-\w+\.tar$/);
  await git`git apply ${saved[1]!} ${saved[2]!}`;
  expect(await readFile(join(cwd, "logo.bin"))).toEqual(bytes);
  const [changed] = (await it.readGit("diff", "--name-only", "main", "quest/1")).split("\n");
  expect(await readFile(join(cwd, changed!), "utf8")).toBe(await it.file("quest/1", changed!));
  expect((await git`tar -tf ${saved[3]!}`).stdout).toContain("quests/0/1.json");
  expect((await uninstall()).stdout).toContain("Nothing is left to remove");
});

test.each(["app", "actions"] as const)(
  "in %s mode an agent at work is stopped, and what it had written is saved",
  async (mode) => {
    const it = await story({
      mode,
      faulty: true,
      script: { implement: (agent) => (agent.write("half.txt", "Half done"), agent.hang()) },
    });
    const { cwd, uninstall } = await cloneOf(it);
    await it.start();
    await it.hanging();
    expect(await uninstall()).toMatchObject({ exitCode: 0, stderr: "" });
    await it.sweep();
    expect(await refsOf(it)).toEqual(["refs/heads/main"]);
    const patch = (await readdir(join(cwd, "questline-unmerged"))).find((name) => name.endsWith(".patch"));
    expect(await readFile(join(cwd, "questline-unmerged", patch!), "utf8")).toContain("+Half done");
  },
);

test("a ref that has moved since it was saved is not deleted", async () => {
  const it = await story({ mode: "app" });
  const { git } = it.as("admin");
  await it.branch("scratch");
  const ref = "questline/9/1/task-1";
  await git.createRef({ ...at, ref: `refs/${ref}`, sha: await it.commit("scratch", "a.txt", "first") });
  const site = await readSite({ repo: "acme/app", env: userEnv(it) });
  const mirror = new Mirror(site);
  onTestFinished(() => mirror.close());
  const [save, remove] = await workSteps(site, mirror, await folder());
  await save!.run();
  const sha = await it.commit("scratch", "a.txt", "second");
  await git.updateRef({ ...at, ref, sha });
  await expect(remove!.run()).rejects.toThrow(Moved);
  expect(await it.refs(ref)).toMatchObject([{ object: { sha } }]);
});
