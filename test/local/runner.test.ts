import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { expect, test, vi } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const workflow = (job, top = "") => `
name: Work
run-name: Work on \${{ inputs.task }}
on:
  workflow_dispatch:
    inputs:
      task: { required: true, type: string }
      dry: { type: boolean, default: false }
${top}
jobs:
  work:
    runs-on: ubuntu-24.04
${job}`;

const ACTION = `
name: Probe
description: Reports what it was given.
inputs:
  task: { description: The task }
  token: { description: A token, default: "\${{ github.token }}" }
runs: { using: node24, main: main.mjs, post: post.mjs }`;

async function withWorkflow(text, { files = {}, ...options } = {}) {
  const repository = {
    visibility: "private",
    secrets: { KEY: "made-up-key" },
    files: { ".github/workflows/work.yml": text, ...files },
  };
  const world = await standIn({ repository, ...options });
  const send = (inputs, more = {}) =>
    world.app.actions.createWorkflowDispatch({ ...at, workflow_id: "work.yml", ref: "main", inputs, ...more });
  const dispatch = async (task = "t1") => (await send({ task }, { return_run_details: true })).data.workflow_run_id;
  const run = async (run_id) => (await world.app.actions.getWorkflowRun({ ...at, run_id })).data;
  const logged = (pattern) => vi.waitUntil(() => pattern.exec(world.github.jobs().at(-1).log), { timeout: 30_000 });
  return { ...world, send, dispatch, run, logged };
}

const isAlive = (pid) => {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
};

test("a job checks out and runs a local action with its own token, identity and nothing of the host's", async () => {
  vi.stubEnv("HOST_ONLY", "1");
  const main = `
    import { appendFileSync, readdirSync, readFileSync } from "node:fs";
    const { env } = process;
    const call = (path, method, body) => fetch(env.GITHUB_API_URL + "/repos/acme/app/" + path, { method, body, headers: { authorization: "token " + env.INPUT_TOKEN } });
    const identity = await fetch(env.ACTIONS_ID_TOKEN_REQUEST_URL + "&audience=hub", { headers: { authorization: "Bearer " + env.ACTIONS_ID_TOKEN_REQUEST_TOKEN } });
    console.log("REPORT " + JSON.stringify({
      task: env.INPUT_TASK, key: env.KEY, host: env.HOST_ONLY ?? null, extra: env.EXTRA, files: readdirSync(".").sort(),
      storedCredentials: readFileSync(".git/config", "utf8").includes("extraheader"),
      statuses: [(await call("contents/README.md")).status, (await call("issues")).status, (await call("git/blobs", "POST", '{"content":""}')).status],
      jwt: (await identity.json()).value, token: Buffer.from(env.INPUT_TOKEN).toString("hex"),
    }));
    appendFileSync(env.GITHUB_OUTPUT, "answer<<END\\n42\\nEND\\n");
    appendFileSync(env.GITHUB_STATE, "note=kept\\n");`;
  const steps = `
    permissions: { contents: read, id-token: write }
    steps:
      - uses: actions/checkout@v7
        with: { sparse-checkout: probe, persist-credentials: false }
      - uses: ./probe
        id: probe
        with: { task: "\${{ inputs.task }}" }
        env: { KEY: "\${{ secrets.KEY }}" }
      - run: echo "answer \${{ steps.probe.outputs.answer }}"
      - if: inputs.dry
        run: exit 1`;
  const files = {
    "README.md": "",
    "src/a": "",
    "probe/action.yml": ACTION,
    "probe/main.mjs": main,
    "probe/post.mjs": "console.log('post', process.env.STATE_note)",
  };
  const { github, repo, dir, app, as, dispatch, run, events } = await withWorkflow(workflow(steps), {
    files,
    runnerEnv: { EXTRA: "x" },
  });
  const id = await dispatch("$(odd) task");
  await github.idle();

  const [job] = github.jobs();
  expect(job.log).toMatch(/answer 42[^]*post kept/);
  const report = JSON.parse(/REPORT (.*)/.exec(job.log)[1]);
  expect(report).toMatchObject({
    task: "$(odd) task",
    key: "***",
    host: null,
    extra: "x",
    storedCredentials: false,
    statuses: [200, 403, 403],
  });
  expect(report.files).toEqual([".git", "README.md", "probe"]);
  const { jwks_uri, issuer } = await (await fetch(`${github.oidcIssuer}/.well-known/openid-configuration`)).json();
  const { payload } = await jwtVerify(report.jwt, createRemoteJWKSet(new URL(jwks_uri)), { issuer, audience: "hub" });
  expect(payload).toMatchObject({
    repository_id: String(repo.id),
    run_id: String(id),
    workflow_ref: "acme/app/.github/workflows/work.yml@refs/heads/main",
  });
  expect(await refusal(as(Buffer.from(report.token, "hex").toString()).repos.get(at))).toMatch(/^401/);

  expect(await run(id)).toMatchObject({ conclusion: "success", display_title: "Work on $(odd) task" });
  expect(events()).toEqual(["workflow_run.requested", "workflow_run.in_progress", "workflow_run.completed"]);
  const { data } = await app.actions.listJobsForWorkflowRun({ ...at, run_id: id });
  expect(data.jobs[0].steps.map((step) => step.conclusion)).toEqual([
    "success",
    "success",
    "success",
    "skipped",
    "success",
  ]);
  expect(await readdir(join(dir, "jobs"))).toEqual([]);
});

test("a job without permissions gets no identity and cannot check out a private repository", async () => {
  const steps = `
    permissions: {}
    steps:
      - run: echo "[$ACTIONS_ID_TOKEN_REQUEST_URL$ACTIONS_RUNTIME_TOKEN]"
      - uses: actions/checkout@v7
      - run: echo unreachable
      - if: failure()
        run: echo cleaned`;
  const { github, dispatch, app } = await withWorkflow(workflow(steps));
  const id = await dispatch();
  await github.idle();
  const [{ log, conclusion }] = github.jobs();
  expect(conclusion).toBe("failure");
  expect(log).toMatch(/^\[]$[^]*contents: read[^]*^cleaned$/m);
  expect(log).not.toContain("unreachable");

  await app.actions.reRunWorkflow({ ...at, run_id: id });
  await github.idle();
  expect(github.jobs().map((job) => [job.runId, job.attempt])).toEqual([
    [id, 1],
    [id, 2],
  ]);
  expect(github.stats().jobs).toBe(2);
});

test("log commands run from the start of a line or from ##[ anywhere, unless stopped", async () => {
  const steps = `
    steps:
      - run: |
          echo "text ::error::not a command"
          echo "text ##[warning]a command"
          echo "::stop-commands::pause"
          echo "::error::paused"
          echo "::pause::"
          echo "  ::add-mask::hidden"
          echo "now hidden"`;
  const { github, dispatch } = await withWorkflow(workflow(steps));
  await dispatch();
  await github.idle();
  const [job] = github.jobs();
  expect(job.commands.map(({ name }) => name)).toEqual(["warning", "stop-commands", "add-mask"]);
  expect(job.log).toContain("::error::paused\nnow ***");
});

test("a dispatch is refused for unknown or missing inputs, an invalid workflow, or one not on the default branch", async () => {
  const files = { ".github/workflows/broken.yml": "on: workflow_dispatch\njobs:\n  a:\n    stepz: []\n" };
  const { send, github } = await withWorkflow(workflow("    steps: [{run: 'true'}]"), { files });
  expect(await refusal(send({ task: "a", other: "b" }))).toMatch(/422 Unexpected inputs provided: \["other"]/);
  expect(await refusal(send({}))).toMatch(/422 Required input 'task'/);
  expect(await refusal(send({ task: "a" }, { ref: "gone" }))).toMatch(/422 No ref found/);
  expect(await refusal(send({}, { workflow_id: "broken.yml" }))).toMatch(/422 .*failed to parse workflow.*stepz/);
  expect(await refusal(send({}, { workflow_id: "absent.yml" }))).toMatch(/^404/);
  expect(github.jobs()).toEqual([]);
});

test("cancelling interrupts the step and ends what it started", async () => {
  const steps = `
    steps:
      - run: |
          trap 'echo interrupted; exit 1' INT
          sleep 60 &
          echo "child $!"
          wait`;
  const { github, app, dispatch, run, logged } = await withWorkflow(workflow(steps));
  const id = await dispatch();
  const [, child] = await logged(/child (\d+)/);
  await app.actions.cancelWorkflowRun({ ...at, run_id: id });
  await github.idle();
  expect(github.jobs()[0].log).toMatch(/^interrupted$/m);
  expect((await run(id)).conclusion).toBe("cancelled");
  await vi.waitUntil(() => !isAlive(child), { timeout: 30_000 });
  expect(await refusal(app.actions.cancelWorkflowRun({ ...at, run_id: id }))).toMatch(/^409/);
});

test("a lost runner fails its run, and a job past its time limit is cancelled", async () => {
  const steps = `
    timeout-minutes: \${{ fromJSON(inputs.task) }}
    steps:
      - run: echo "ready $$"; exec sleep 60`;
  const { github, dispatch, run, logged } = await withWorkflow(workflow(steps));
  const lost = await dispatch("5");
  const [, pid] = await logged(/ready (\d+)/);
  await github.faults.killJob(lost);
  const late = await dispatch("0.002");
  await github.idle();
  expect([(await run(lost)).conclusion, isAlive(pid), (await run(late)).conclusion]).toEqual([
    "failure",
    false,
    "cancelled",
  ]);
});

test("a concurrency group keeps only its newest waiting run", async () => {
  const { github, app, dispatch } = await withWorkflow(workflow("    steps: [{run: 'true'}]", "concurrency: one"));
  github.faults.holdJobs();
  for (const task of ["a", "b", "c"]) await dispatch(task);
  const titles = async (filter) =>
    (await app.actions.listWorkflowRuns({ ...at, workflow_id: "work.yml", ...filter })).data.workflow_runs.map(
      (it) => it.display_title,
    );
  expect(await titles({ status: "queued", created: ">=2020-01-01T00:00:00Z" })).toEqual(["Work on c", "Work on a"]);
  expect(await titles({ created: "<2020-01-01" })).toEqual([]);
  github.faults.releaseJobs();
  await github.idle();
  expect(github.jobs().map((job) => job.conclusion)).toEqual(["success", "cancelled", "success"]);
});

test("a job waits for those it needs and reads their outputs", async () => {
  const jobs = `
    outputs: { word: "\${{ steps.a.outputs.word }}" }
    steps: [{ id: a, run: 'echo word=hello >> "$GITHUB_OUTPUT"' }]
  after:
    needs: work
    runs-on: ubuntu-24.04
    steps: [{ run: 'echo "got \${{ needs.work.outputs.word }}"' }]`;
  const { github, dispatch } = await withWorkflow(workflow(jobs));
  await dispatch();
  await github.idle();
  expect(github.jobs()[1].log).toMatch(/^got hello$/m);
});

test("a test can mint the identity of a held run, a foreign one or a forged one", async () => {
  const { github, repo, dispatch } = await withWorkflow(workflow("    steps: [{run: 'true'}]"));
  github.faults.holdJobs();
  const run_id = await dispatch();
  const keys = createRemoteJWKSet(new URL(`${github.oidcIssuer}/.well-known/jwks`));
  const claims = async (...args) => (await jwtVerify(await github.faults.oidcToken(...args), keys)).payload;
  expect(await claims({ run_id, aud: "hub" })).toMatchObject({
    aud: "hub",
    run_id: String(run_id),
    repository_id: String(repo.id),
  });
  expect(await claims({ run_id, repository_id: "7" })).toMatchObject({ repository_id: "7" });
  await expect(claims({ run_id }, { forged: true })).rejects.toThrow(/signature/);
});

test("more than 20 jobs run at once when the plan allows it", async () => {
  const { github, dispatch } = await withWorkflow(workflow("    steps:\n      - run: echo up; sleep 600"), {
    maxJobs: 25,
  });
  await Promise.all(Array.from({ length: 26 }, (_, index) => dispatch(`t${index}`)));
  await vi.waitUntil(() => github.jobs().filter(({ log }) => /\bup$/m.test(log)).length === 25, { timeout: 30_000 });
  expect(github.jobs().filter(({ status }) => status === "queued")).toHaveLength(1);
});

test("a job's token reads public repositories, but no other private or internal one", async () => {
  const steps = ["public", "private", "internal"].map(
    (name) => `      - { uses: actions/checkout@v6, continue-on-error: true, with: { repository: acme/${name} } }`,
  );
  const { github, dispatch } = await withWorkflow(
    workflow(`    permissions: { contents: read }\n    steps:\n${steps.join("\n")}`),
  );
  for (const visibility of ["public", "private", "internal"]) {
    await github.createRepository({ fullName: `acme/${visibility}`, visibility });
  }
  await dispatch();
  await github.idle();
  expect(github.jobs()[0].log.match(/\S+(?= not found)/g)).toEqual(["acme/private", "acme/internal"]);
});
