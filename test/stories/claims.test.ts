// The hub's side of the worker's calls, made by hand while the real job waits in the queue.
import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { post } from "../support/puppet.ts";
import { story } from "../support/story.ts";

const NONCE = "a-nonce-of-this-worker";

async function waitingJob(options?: Parameters<typeof story>[0]) {
  const it = await story(options);
  it.github.faults.holdJobs();
  await it.start();
  await it.settle();
  const { runId, inputs } = it.github.jobs()[0]!;
  const call = (name: string, token: string, body: unknown) => post(it, name, token, body);
  const claim = async (claims: object = {}, body: object = {}, forged = false) =>
    call("claim", await it.github.faults.oidcToken({ run_id: runId, aud: it.hub.url, ...claims }, { forged }), {
      protocol: 1,
      attempt: inputs.attempt,
      nonce: NONCE,
      ...body,
    });
  return { it, call, claim };
}

/** The same answer, a moment later. */
const again = (answer: { assignment: object }) => ({
  ...answer,
  assignment: { ...answer.assignment, timeLeftMs: expect.any(Number) },
});

const PLAN = { tasks: [{ id: "a", title: "Write a", description: "Write it." }] };

test("a webhook with a wrong signature is refused and changes nothing", async () => {
  const it = await story({ faulty: true });
  it.github.faults.webhooks(() => "drop");
  await it.start();
  const body = JSON.stringify(it.github.deliveries().find(({ action }) => action === "labeled")!.payload);
  const send = async (secret: string | undefined) => {
    const signature = secret && {
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    };
    const headers = {
      "content-type": "application/json",
      "x-github-event": "issues",
      "x-github-delivery": "1",
      ...signature,
    };
    const { status } = await fetch(it.hub.webhookUrl, { method: "POST", headers, body });
    await it.settle();
    return status;
  };
  it.github.faults.holdJobs();
  const before = it.github.stats();
  expect([await send("wrong"), await send(undefined)]).toEqual([400, 400]);
  expect(it.warnings).toEqual([expect.stringMatching(/^.{0,200}Check that WEBHOOK_SECRET.{0,50}\n$/)]);
  expect(it.github.stats()).toEqual(before);
  expect(await send(it.github.app.webhookSecret)).toBe(200);
  expect(it.github.jobs()).toHaveLength(1);
});

test("a foreign claim is refused and changes nothing", async () => {
  const { it, claim, call } = await waitingJob();
  const ledger = await it.tip("questline/ledger");
  const workflow = (file: string, branch: string) => `acme/app/.github/workflows/${file}@refs/heads/${branch}`;
  const answers = [
    await call("claim", "not-a-token", {}),
    await claim({}, {}, true),
    await claim({ aud: "https://another-hub.example.com" }),
    await claim({ exp: 1 }),
    await claim({ repository_id: "999999" }),
    await claim({ repository: "evil/app", repository_id: "999998" }),
    await claim({
      workflow_ref: workflow("questline.yml", "mine"),
      job_workflow_ref: workflow("questline.yml", "mine"),
    }),
    await claim({ workflow_ref: workflow("ci.yml", "main"), job_workflow_ref: workflow("ci.yml", "main") }),
    await claim({ job_workflow_ref: "evil/app/.github/workflows/reused.yml@refs/heads/main" }),
    await claim({ event_name: "pull_request" }),
  ];
  expect(answers.map(({ status, refusal }) => `${status} ${refusal}`)).toEqual(answers.map(() => "401 denied"));
  expect(answers[2].message).toContain(it.hub.url);
  expect([await claim({}, { attempt: "1-guess" }), await claim({}, { attempt: "77-guess" })]).toMatchObject([
    { refusal: "stale" },
    { refusal: "stale" },
  ]);
  await it.settle();
  expect(await it.tip("questline/ledger")).toBe(ledger);
});

test("the first claim wins and can be repeated; a second is refused, and that job just exits", async () => {
  const { it, claim } = await waitingJob();
  const workflow_ref = "acme/app/.github/workflows/questline.yml@refs/heads/main";
  const repository = { repository: "acme/app", repository_id: String(it.repository.id) };
  const anotherRun = {
    ...repository,
    run_id: "424242",
    run_attempt: "1",
    event_name: "workflow_dispatch",
    workflow_ref,
  };
  const first = await claim(anotherRun);
  expect(first).toMatchObject({ status: 200, assignment: { kind: "plan" } });
  await it.settle();
  const ledger = await it.tip("questline/ledger");
  expect(await claim(anotherRun)).toEqual(again(first));
  expect(await claim({}, { nonce: "the-nonce-of-another" })).toMatchObject({ status: 409, refusal: "stale" });
  expect(await it.file("questline/ledger", "quests/0/1.json")).not.toMatch(new RegExp(`${NONCE}|${first.ticket}`));

  it.github.faults.releaseJobs();
  await it.settle();
  expect(it.github.jobs()).toMatchObject([
    { conclusion: "success", log: expect.stringContaining("Another job has claimed") },
  ]);
  expect(it.runs()).toEqual([]);
  expect(await it.tip("questline/ledger")).toBe(ledger);
});

test("a ticket allows only what the current assignment may do, and a stale one nothing", async () => {
  const { it, claim, call } = await waitingJob();
  const { ticket, assignment: plan } = await claim();
  const file = (path: string) => ({ path, mode: "100644", content: "aGVsbG8K" });
  const checkpoint = (assignment: number, ...files: object[]) =>
    call("checkpoint", ticket, { assignment, tree: "0".repeat(40), files, leftOut: [] });

  expect(await call("progress", `${ticket}x`, {})).toMatchObject({ status: 401 });
  expect(await call("finish", ticket, { assignment: "one" })).toMatchObject({
    status: 422,
    message: expect.stringContaining("assignment"),
  });
  expect(await checkpoint(plan.id, file("a.txt"))).toMatchObject({
    refusal: "invalid",
    message: "A plan assignment may not change files.",
  });
  const finish = { assignment: plan.id, outcome: { result: PLAN } };
  const next = await call("finish", ticket, finish);
  expect(await call("finish", ticket, finish)).toEqual(again(next));

  const { id } = next.assignment;
  const approval = { verdict: "approve", summary: "By its author." };
  expect(
    await call("tool", ticket, { assignment: id, id: "1", name: "verdict_submit", arguments: approval }),
  ).toMatchObject({
    ok: false,
  });
  expect(
    await call("tool", ticket, { assignment: plan.id, id: "2", name: "plan_submit", arguments: PLAN }),
  ).toMatchObject({
    refusal: "stale",
  });
  for (const path of ["../a", "/a", "a//b", ".git/config", "x/.GIT/hooks/y"]) {
    expect(await checkpoint(id, file(path))).toMatchObject({
      refusal: "invalid",
      message: expect.stringContaining("not a path"),
    });
  }
  expect(await checkpoint(id, file("a.txt"))).toMatchObject({
    refusal: "invalid",
    message: expect.stringContaining("as the worker had it"),
  });
  const unverified = { result: { summary: "Done" }, verification: { tree: "1".repeat(40), passed: [] } };
  const retried = await call("finish", ticket, { assignment: id, outcome: unverified });
  expect(retried.assignment).toMatchObject({ kind: "implement", lastFailure: expect.stringContaining("not the tree") });

  await it.comment("/quest cancel");
  await it.settle();
  const ledger = await it.tip("questline/ledger");
  const stale = retried.assignment.id;
  expect([
    await call("progress", ticket, { assignment: stale, step: "working", activity: [] }),
    await call("finish", ticket, { assignment: stale, outcome: unverified }),
  ]).toMatchObject([{ refusal: "stale" }, { refusal: "stale" }]);
  await it.settle();
  expect(await it.tip("questline/ledger")).toBe(ledger);
});
