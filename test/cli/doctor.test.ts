import { expect, test } from "vitest";
import { examine } from "../../cli/doctor/checks.ts";
import { readSite } from "../../cli/doctor/site.ts";
import { lockText } from "../../cli/init/installed.ts";
import { GATE_RULESET, labels, LEDGER_RULESET, LOCK_PATH } from "../../cli/installation.ts";
import { ACTION_PATH, CONFIG_PATH, GATE, WORKFLOW_PATH } from "../../core/names.ts";
import { questline, userEnv } from "../support/command.ts";
import { folder } from "../support/folder.ts";
import { at, type Story, story } from "../support/story.ts";

/** Each finding that is not `ok`, as a line. */
async function troubles(it: Story, role: "admin" | "reader" = "admin") {
  const findings = await examine(await readSite({ repo: "acme/app", env: userEnv(it, role) }));
  expect(findings.filter(({ status, fix }) => /fault|warning/.test(status) && !fix)).toEqual([]);
  return findings
    .filter(({ status }) => status !== "ok")
    .map(({ status, check, message, fix }) => `${status} ${check}: ${message} ${fix}`);
}

async function installed(options: Parameters<typeof story>[0] = {}) {
  const it = await story({ mode: "app", config: { sandbox: true }, ...options });
  for (const label of labels({ label: "quest" })) await it.as("admin").issues.createLabel({ ...at, ...label });
  return it;
}

async function editRuleset(it: Story, name: string, change: object) {
  const { repos } = it.as("admin");
  const ruleset_id = (await repos.getRepoRulesets(at)).data.find((each) => each.name === name)!.id;
  await repos.updateRepoRuleset({ ...at, ruleset_id, ...change });
}

const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const requiring = (integration_id?: number) => [
  {
    type: "required_status_checks",
    parameters: {
      strict_required_status_checks_policy: false,
      required_status_checks: [{ context: GATE, integration_id }],
    },
  },
];

test("a sound installation passes and is not written to; with the hub gone, the command prints the fix and exits 1", async () => {
  const it = await installed();
  const options = { cwd: await folder(), env: userEnv(it) };
  const before = it.traffic.length;
  const sound = await questline(["doctor", "--repo", "acme/app", "--json"], options);
  const report = JSON.parse(sound.stdout);
  expect(report).toMatchObject({ repository: "acme/app", mode: "app", ok: true });
  expect(report.findings.map(({ status, check }: Record<string, string>) => `${status} ${check}`).join(", ")).toBe(
    "ok workflow, ok config, ok repository, ok actions, ok hub, ok app, ok model secrets, ok labels, ok gate, ok ledger, ok branches",
  );
  expect(sound.exitCode).toBe(0);
  expect(it.traffic.slice(before).filter((each) => "isWrite" in each && each.isWrite)).toEqual([]);

  await it.hub.close();
  const { stdout, exitCode } = await questline(["doctor", "--repo", "acme/app"], options);
  expect(stdout).toMatch(
    /FAULT +hub +Nothing answers at http.*\n +Fix: Start `questline serve`[^]*\n1 fault, 0 warnings/,
  );
  expect(exitCode).toBe(1);
});

test("the gate must be required, pinned to the App and hard to bypass, and the ledger reserved for the App", async () => {
  const it = await installed();
  const app = { actor_type: "Integration", actor_id: it.github.app.id, bypass_mode: "always" };
  for (const [name, change, expected] of [
    [GATE_RULESET, { enforcement: "evaluate" }, /^fault gate: .* not required on main.*--require-gate/],
    [GATE_RULESET, { enforcement: "active", rules: requiring() }, /^fault gate: .* any writer can set it/],
    [GATE_RULESET, { rules: requiring(7) }, /^fault gate: .* only from App 7/],
    [GATE_RULESET, { rules: requiring(app.actor_id), bypass_actors: [app] }, /^fault gate: Integration \d+ may bypass/],
  ] as const) {
    await editRuleset(it, name, change);
    expect(await troubles(it)).toEqual(like(expected));
  }
  await editRuleset(it, GATE_RULESET, { bypass_actors: [] });
  await editRuleset(it, LEDGER_RULESET, { bypass_actors: [], conditions: { ref_name: { include: ["~ALL"] } } });
  expect(await troubles(it)).toEqual(
    like(/^fault ledger: .* keeps the hub from writing/, /^fault branches: .*Exclude quest\/\* from it/),
  );
  await editRuleset(it, LEDGER_RULESET, { enforcement: "disabled" });
  await it.branch("quest");
  expect(await troubles(it)).toEqual(like(/^fault ledger: Any writer/, /^fault branches: A branch is named quest/));
});

test("the App's permissions and webhook, and a model key that the targets can use, are each named", async () => {
  const it = await installed({
    permissions: { pull_requests: "read" },
    secrets: { GEMINI_API_KEY: "made-up" },
    config: { sandbox: true, targets: [{ cli: "claude" }] },
  });
  it.github.setWebhookUrl(`${it.hub.url}/elsewhere`);
  await it.open();
  await it.settle();
  expect(await troubles(it)).toEqual(
    like(
      /^fault hub: .*go elsewhere.*api\/github\/webhooks/,
      /^warning hub: The last webhook got the answer 404/,
      /^fault app: The App lacks pull_requests: write/,
      /^fault model secrets: No target can run .*ANTHROPIC_API_KEY/,
    ),
  );
  await it.configure({ sandbox: true, targets: [{ cli: "claude" }, { cli: "gemini" }] });
  expect((await troubles(it)).slice(3)).toEqual([]);
});

test("a workflow that was edited, disabled or lost is a fault, and so is a broken config", async () => {
  const it = await installed();
  const text = await it.file("main", WORKFLOW_PATH);
  const edited = text.replace("id-token: write", "issues: write").replace(/^run-name.*/m, "");
  await it.commit("main", WORKFLOW_PATH, edited.replace(`./${ACTION_PATH}`, "./.github/gone"));
  await it.as("admin").actions.disableWorkflow({ ...at, workflow_id: "questline.yml" });
  expect(await troubles(it)).toEqual(
    like(/run-name/, /may write: issues/, /id-token: write/, /no .github\/gone/, /^fault repository: .*disabled/),
  );
  await it.commit("main", WORKFLOW_PATH, "jobs: [");
  await it.commit("main", CONFIG_PATH, "max_parallel: many");
  expect(await troubles(it)).toEqual(like(/^fault workflow: .*questline.yml:1/, /^fault config: .*max_parallel/));
});

test("what a token cannot see is not called fine, and a stranger learns nothing of an installation from the hub", async () => {
  const it = await installed();
  expect(await troubles(it, "reader")).toEqual(
    like(/^unknown actions/, /^unknown model secrets/, /^unknown gate/, /^unknown ledger/),
  );
  const body = JSON.stringify({ repositoryId: it.repository.id, commits: ["0".repeat(40)] });
  const answer = await fetch(`${it.hub.url}/checkup`, { method: "POST", body });
  expect(await answer.json()).toMatchObject({ installation: null });
});

test("with GITHUB_TOKEN alone, Actions must be allowed to open pull requests, and the workflow must name the label", async () => {
  const it = await installed({
    mode: "actions",
    config: { sandbox: true },
    files: { [CONFIG_PATH]: "label: go\ntargets: [{cli: command, argv: [sh]}]" },
  });
  const denied = { ...at, can_approve_pull_request_reviews: false };
  await it.as("admin").actions.setGithubActionsDefaultWorkflowPermissionsRepository(denied);
  expect(await troubles(it)).toEqual(
    like(
      /^fault workflow: The label `go`/,
      /^fault pull requests: .*init --yes/,
      /^warning labels/,
      /^warning ledger: .*forge/,
    ),
  );
});

test("in actions mode an App's permissions are checked, and where its key is kept", async () => {
  const it = await installed({ mode: "actions", withApp: true, permissions: { checks: "read" } });
  const workflow = await it.file("main", WORKFLOW_PATH);
  await it.as("admin").actions.disableWorkflow({ ...at, workflow_id: "questline.yml" });
  await it.commit("main", LOCK_PATH, lockText({ app_id: it.github.app.id, workflow }));
  expect(await troubles(it)).toEqual(
    like(/disabled/, /^fault app: .*checks: write/, /^warning app secrets: .*any branch/, /^warning environment/),
  );
});
