import { existsSync, readFileSync, statSync } from "node:fs";
import { appendFile, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { init } from "../../cli/init/init.ts";
import type { InitOptions } from "../../cli/init/options.ts";
import { filesIn, LOCK_PATH } from "../../cli/installation.ts";
import { UserError } from "../../cli/user-error.ts";
import { validate } from "../../cli/validate.ts";
import { ACTION_PATH, CLOCK_PATH, CONFIG_PATH, WORKFLOW_PATH } from "../../core/names.ts";
import { at, standIn } from "../local/stand-in.ts";
import { folder } from "../support/folder.ts";
import { PROJECTS } from "./projects.ts";

const hub = "https://hub.example.com";
/** With this, no Action is copied. */
const uses = `acme/questline@${"a".repeat(40)}`;

async function printed(command: () => Promise<void>) {
  const said: string[] = [];
  using _ = vi.spyOn(console, "log").mockImplementation((line) => said.push(line));
  await command();
  return said.join("\n");
}

async function project(files: Record<string, string> = PROJECTS.npm) {
  const dir = await folder(files);
  const text = (path: string) => readFileSync(join(dir, path), "utf8");
  return {
    dir,
    text,
    work: () => parse(text(WORKFLOW_PATH)).jobs.work,
    edit: (path: string, change: (text: string) => string) => writeFile(join(dir, path), change(text(path))),
    /** A file that is written again gets another inode. */
    state: async () => Object.keys(await filesIn(dir)).map((path) => [path, statSync(join(dir, path)).ino]),
    init: (options: InitOptions = {}) => printed(() => init(dir, options)),
    validate: () => printed(() => validate(dir, {})),
  };
}

test("with no options it needs no server; again it changes nothing; a new version replaces the Action", async () => {
  const it = await project({ "package.json": '{"devDependencies": {"prettier": "3"}}' });
  expect(await it.init({ dryRun: true })).toMatch(/written, for npm[^]*Found no tests[^]*Have Prettier ignore/);
  expect(existsSync(join(it.dir, ".github"))).toBe(false);
  expect(await it.init()).toMatch(/`actions` mode[^]*Nothing was set up on GitHub[^]*gh secret set/);
  expect(it.work().permissions).not.toHaveProperty("id-token");
  expect(it.text(WORKFLOW_PATH)).not.toContain("toJSON(secrets");
  const before = await it.state();
  expect(await it.init()).toContain("up to date");
  expect(await it.state()).toEqual(before);

  await it.edit(`${ACTION_PATH}/index.js`, () => "old");
  await writeFile(join(it.dir, ACTION_PATH, "chunk-OLD.js"), "");
  expect(await it.init()).not.toContain(WORKFLOW_PATH);
  expect(it.text(`${ACTION_PATH}/index.js`)).toBe(readFileSync("dist/action/index.js", "utf8"));
  expect(await it.state()).toHaveLength(before.length);

  await it.init({ uses });
  expect(existsSync(join(it.dir, ACTION_PATH))).toBe(false);
  expect(it.work().steps.at(-1).uses).toBe(uses);
});

test.each([true, false])(
  "the config's runner, services and secrets reach an edited workflow (lock: %s)",
  async (hasLock) => {
    const agent = "name: deploy\nrole: devops\nobjective: Deploy\nsystem_prompt: Deploy.\nsecrets: [STAGING_KEY]\n";
    const it = await project({ ...PROJECTS.npm, ".github/questline/agents/deploy.yml": agent });
    await it.init({ hub: ` ${hub}/`, uses });
    await it.edit(WORKFLOW_PATH, (text) => text.replace("      - id: questline", "      - run: make tools # ours\n$&"));
    await it.edit(CONFIG_PATH, (text) => text.replaceAll(/^# (?=runs_on|services)/gm, "").replace('"22"', '"24"'));
    await appendFile(join(it.dir, CONFIG_PATH), "registries: {npm.example.com: NPM_TOKEN}\n");
    if (!hasLock) await rm(join(it.dir, LOCK_PATH));
    const config = it.text(CONFIG_PATH);

    expect(await it.init()).toMatch(/with your edits kept[^]*name: NPM_TOKEN\./);
    expect(it.text(CONFIG_PATH)).toBe(config);
    expect(it.work()).toMatchObject({
      "runs-on": ["self-hosted", "linux"],
      services: { postgres: { image: "postgres:17", ports: ["5432:5432"] } },
      steps: [
        { with: { "node-version": "24" } },
        { run: "make tools" },
        {
          uses,
          with: { hub },
          env: { NPM_TOKEN: "${{ secrets.NPM_TOKEN }}", STAGING_KEY: "${{ secrets.STAGING_KEY }}" },
        },
      ],
    });
  },
);

test("`validate` says when the workflow is behind the config, and takes no edit of the user's for that", async () => {
  const it = await project();
  await it.init({ uses });
  await it.edit(WORKFLOW_PATH, (text) => text.replace("      - id: questline", "      - run: make tools\n$&"));
  await it.edit(WORKFLOW_PATH, (text) => text.replaceAll("a".repeat(40), "b".repeat(40)).replaceAll("\n", "\r\n"));
  await appendFile(join(it.dir, CONFIG_PATH), "max_rounds: 2\n");
  expect(await it.validate()).toContain("0 warnings");

  for (const line of ["label: build-it", "runs_on: big", "registries: {npm.example.com: NPM_TOKEN}"]) {
    await appendFile(join(it.dir, CONFIG_PATH), `${line}\n`);
    expect(await it.validate()).toMatch(/^.github\/workflows\/questline.yml:\d\d: warning: .*Run `questline init`/);
    await it.init();
    expect(await it.validate()).toContain("0 warnings");
  }
  expect(parse(it.text(WORKFLOW_PATH)).jobs.hub.if).toContain("github.event.label.name == 'build-it'");

  await it.edit(LOCK_PATH, () => "<<<<<<< HEAD\n");
  expect(await it.validate()).toMatch(/warning: .*workflow.lock is damaged[^]*0 errors/);
});

test("the clock keeps its edits in `actions` mode, and goes with that mode", async () => {
  const it = await project();
  await it.init({ uses });
  await it.edit(CLOCK_PATH, (text) => text.replace("*/6", "*/2"));
  expect([await it.init(), it.text(CLOCK_PATH)]).toEqual([
    expect.stringContaining("up to date"),
    expect.stringContaining("*/2"),
  ]);
  await it.init({ hub });
  expect(existsSync(join(it.dir, CLOCK_PATH))).toBe(false);
});

test("`init` and `validate` say that Codex alone cannot review security, and what to add", async () => {
  const it = await project({ [CONFIG_PATH]: "targets: [codex]\n" });
  const warning = /warning: No target can run security, whatever keys.*Add `opencode` to `targets`/;
  expect(await it.init({ uses })).toMatch(warning);
  expect(await it.validate()).toMatch(warning);
  await it.edit(CONFIG_PATH, () => "targets: [codex, opencode]\n");
  expect(await it.validate()).toContain("0 warnings");
});

test("a file that git would leave out of the commit is named, until it is added", async () => {
  const it = await project({ ".gitignore": "*.lock\n" });
  const git = execa({ cwd: it.dir });
  await git`git init -q`;
  expect(await it.init({ uses })).toContain(`git add --force ${LOCK_PATH}`);
  await git`git add --force ${LOCK_PATH}`;
  expect(await it.init()).not.toContain("git ignores");
});

test("no config can have the App's key passed to the worker", async () => {
  const it = await project({ [CONFIG_PATH]: "registries: {npm.example.com: QUESTLINE_APP_PRIVATE_KEY}\n" });
  await it.init({ appId: "7", uses });
  expect(it.text(WORKFLOW_PATH)).toContain("secrets.QUESTLINE_APP_PRIVATE_KEY");
  expect(JSON.stringify(it.work())).not.toContain("QUESTLINE_APP");
});

test.each([
  [{ [CONFIG_PATH]: "verfy: [make]\n" }, {}, /questline.yml:1: error: .*verify/],
  [{ [WORKFLOW_PATH]: "jobs:\n  work: [\n" }, {}, /workflows\/questline.yml:\d: This is not valid YAML/],
  [{ [WORKFLOW_PATH]: "on: push\njobs: {test: {}}\n" }, {}, /has no job `work`.*Rename it/],
  [{ [LOCK_PATH]: "<<<<<<< HEAD\n" }, {}, /is damaged. Restore it/],
  [{ [`${ACTION_PATH}/notes.md`]: "Mine" }, {}, /something other than Questline's Action/],
  [{ "package.json": "{,}" }, {}, /package.json cannot be read: .*Fix it/],
  [{}, { mode: "app" }, /needs your hub's address/],
  [{}, { mode: "actions", hub }, /has no server/],
  [{}, { hub: "http://hub.example.com" }, /must start with https/],
  [{}, { hub: "https://a.example/${{ secrets.A }}" }, /must be an address/],
  [{}, { uses: "acme/questline@v1" }, /a tag can be moved/],
  [{}, { appId: "Iv23abc" }, /not its client ID/],
] as const)("%j with %j is refused, and nothing is changed", async (files, options, message) => {
  const it = await project(files);
  const before = await it.state();
  const error = await it.init(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
  expect(await it.state()).toEqual(before);
});

test("it writes through no link, in no subfolder, and over no newer version", async () => {
  const [it, elsewhere] = [await project({ ".github/a": "", "web/a": "" }), await folder()];
  await symlink(elsewhere, join(it.dir, ".github/questline"));
  await expect(it.init()).rejects.toThrow(".github/questline is a link");
  await rm(join(it.dir, ".github/questline"));
  await execa`git init --quiet ${it.dir}`;
  await expect(init(join(it.dir, "web"), {})).rejects.toThrow(`Run this in ${it.dir}.`);
  await it.init({ uses });
  await it.edit(LOCK_PATH, (text) => text.replace(/^version: .*/m, "version: 100.0.0"));
  await expect(it.init()).rejects.toThrow("Upgrade the command");
});

describe("with a token", () => {
  async function cloned(role = "admin", name = "app") {
    const { github, admin, openPull, push } = await standIn();
    const it = await project();
    await execa`git init --quiet ${it.dir}`;
    await execa`git -C ${it.dir} remote add origin ${`${github.apiUrl}/acme/${name}.git`}`;
    vi.stubEnv("GITHUB_API_URL", github.apiUrl);
    vi.stubEnv("GH_TOKEN", github.tokens[role]);
    onTestFinished(() => void (process.exitCode = undefined));
    async function rulesets() {
      const { data } = await admin.repos.getRepoRulesets(at);
      const all = await Promise.all(data.map(({ id }) => admin.repos.getRepoRuleset({ ...at, ruleset_id: id })));
      return Object.fromEntries(all.map((each) => [each.data.name, each.data]));
    }
    const source = async () => (await rulesets())["Questline gate"].rules[0].parameters.required_status_checks;
    return { ...it, github, admin, openPull, push, rulesets, source };
  }

  test("it asks first, takes the gate as a separate yes, and keeps the rulesets right when the mode changes", async () => {
    const it = await cloned();
    const { admin, github } = it;
    const setting = admin.actions.setGithubActionsDefaultWorkflowPermissionsRepository;
    await setting({ ...at, can_approve_pull_request_reviews: false });
    const labels = async () => (await admin.issues.listLabelsForRepo(at)).data.map(({ name }) => name);
    expect(await it.init({ hub, uses })).toMatch(/Not done: Create the labels.*--yes does it[^]*--app-id/);
    expect(await labels()).not.toContain("quest");

    expect(await it.init({ yes: true, appId: String(github.app.id) })).toMatch(/Not done: Require.*--require-gate/);
    expect(await labels()).toEqual(expect.arrayContaining(["quest", "quest-needs-you"]));
    expect(Object.keys(await it.rulesets())).toEqual(["Questline ledger"]);
    await it.init({ requireGate: true });
    expect(await it.source()).toEqual([{ context: "questline/gate", integration_id: github.app.id }]);
    expect((await it.rulesets())["Questline gate"].bypass_actors).toMatchObject([{ actor_type: "RepositoryRole" }]);
    expect(await it.init({ yes: true })).toContain("Nothing to change.");

    expect(await it.init({ mode: "actions", yes: true })).toContain("Done: Allow GitHub Actions to create pull");
    expect(Object.keys(await it.rulesets())).toEqual(["Questline gate"]);
    expect(await it.source()).toMatchObject([{ integration_id: 15_368 }]);

    expect(await it.init({ appId: String(github.app.id), yes: true })).toContain("as secrets of the environment");
    const branches = await admin.repos.listDeploymentBranchPolicies({ ...at, environment_name: "questline" });
    expect(branches.data.branch_policies).toMatchObject([{ name: "main" }]);
    expect(await it.source()).toMatchObject([{ integration_id: github.app.id }]);
    expect(await it.init({ yes: true })).toMatch(/up to date[^]*Nothing to change/);
    expect(process.exitCode).toBeUndefined();
  });

  test("a writer gets the files and labels, and is told what needs an admin", async () => {
    const it = await cloned("writer");
    const said = await it.init({ uses, yes: true, requireGate: true });
    expect(said).toMatch(/Done: Create the labels[^]*Could not set up the gate's ruleset: .*An admin/);
    expect(process.exitCode).toBe(1);
  });

  test("the organisation's runner is used, and is not dropped when GitHub cannot be asked", async () => {
    const it = await cloned();
    await it.github.createRepository({ fullName: "acme/.github", files: { [CONFIG_PATH]: "runs_on: big\n" } });
    await it.init({ uses });
    expect(it.work()["runs-on"]).toBe("big");
    expect(await it.validate()).toContain("0 warnings");
    await appendFile(join(it.dir, CONFIG_PATH), "label: build-it\n");
    expect(await it.validate()).toContain("The workflow is behind");
    vi.stubEnv("GH_TOKEN", "expired");
    await expect(it.init()).rejects.toThrow("another repository's config");
    await expect(it.init({ org: true })).rejects.toThrow("Run --org in a clone of acme/.github");
  });

  test("the pull request that installs it has no failing check, though a refused wake-up is one", async () => {
    const it = await cloned();
    await it.init({ uses });
    const text = it.text(WORKFLOW_PATH);
    await it.openPull(it.admin, "install", { [WORKFLOW_PATH]: text });
    await it.openPull(it.admin, "refused", { [WORKFLOW_PATH]: text.replace("${{ github.token }}", "expired") });
    await it.github.idle();
    expect(it.github.jobs().filter(({ conclusion }) => conclusion !== "skipped")).toMatchObject([
      { name: "questline/wake", conclusion: "success" },
      { name: "questline/wake", conclusion: "failure", log: expect.stringContaining("Bad credentials") },
    ]);
  });

  test("an Enterprise Server gets no workflow that it could not run", async () => {
    const it = await cloned();
    const { apiUrl } = it.github;
    vi.stubEnv("GITHUB_API_URL", `${apiUrl}/api/v3`);
    using _ = vi
      .spyOn(globalThis, "fetch")
      .mockImplementation((url, request) => it.github.fetch((url as string).replace(/\/api(\/v3)?/, ""), request));
    await expect(it.init({ uses })).rejects.toThrow("give its address with --hub");
    expect(existsSync(join(it.dir, ".github"))).toBe(false);
    expect(await it.init({ uses, hub })).toContain("Not done: Create the labels");
  });

  test("`--org` writes only the organisation's config, and keeps one that is there", async () => {
    const it = await cloned("admin", ".github");
    await it.init({ org: true });
    expect(Object.keys(await filesIn(join(it.dir, ".github")))).toEqual(["questline.yml"]);
    await it.edit(CONFIG_PATH, () => "max_rounds: 2\n");
    expect(await it.init({ org: true })).toContain("0 errors");
    expect(it.text(CONFIG_PATH)).toBe("max_rounds: 2\n");
  });
});
