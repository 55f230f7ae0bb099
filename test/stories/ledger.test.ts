import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { HISTORY } from "../../app/ledger-history.ts";
import { LIMITS } from "../../core/limits.ts";
import { LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";
import { onlyWithServer } from "../support/modes.ts";
import { at, delivered, eventually, held, type Story, story } from "../support/story.ts";

const PATIENT = { faulty: true, hub: { timing: { retry: 60_000 } } };

/** A paused quest always has another try owed, so the hub is never at rest. */
async function says(it: Story, words: RegExp, issue = 1) {
  await eventually(async () => expect((await it.comments(issue)).at(-1)).toMatch(words));
}

async function finishUnplanned(it: Story) {
  const issue = await it.start();
  await it.hubSettles();
  await it.comment("/quest cancel", issue);
  await it.hubSettles();
}

function keepOnBranch(commits: number) {
  const usual = { ...HISTORY };
  HISTORY.commitsOnBranch = commits;
  onTestFinished(() => void Object.assign(HISTORY, usual));
}

test("a damaged or newer ledger pauses only its quest, until someone with write access restores it", async () => {
  onlyWithServer("sweep on demand");
  const it = await delivered(PATIENT);
  const good = await it.file(LEDGER_BRANCH, ledgerPath(1));
  await it.comment("/quest restore");
  await says(it, /nothing to restore/);
  await it.settle();
  const { jobs } = it.github.stats();

  await it.commit(LEDGER_BRANCH, ledgerPath(1), good.slice(0, 100));
  await it.hub.sweep();
  await it.hub.sweep();
  expect((await it.comments()).filter((text) => /cannot read[^]*not JSON[^]*quest restore/.test(text))).toHaveLength(1);
  expect((await it.gate())?.state).not.toBe("success");
  expect(it.github.stats().jobs).toBe(jobs);

  const newer = JSON.stringify({ ...JSON.parse(good), version: 99 });
  await it.commit(LEDGER_BRANCH, ledgerPath(1), newer);
  await it.comment("/quest status");
  await says(it, /A newer Questline wrote it \(format 99\)/);
  await it.comment("/quest restore", 1, "triager");
  const other = await it.start();
  await eventually(async () => expect((await it.ledger(other)).quest.tasks).toHaveLength(1));
  await it.comment("/quest cancel", other);
  expect(await it.file(LEDGER_BRANCH, ledgerPath(1))).toBe(newer);

  await it.comment("  /Quest RESTORE\r\n");
  await it.settle();
  expect((await it.comments()).filter((text) => /The ledger is back as it was at \w{40}/.test(text))).toHaveLength(1);
  expect((await it.ledger()).quest).toEqual(JSON.parse(good).quest);
  expect(await it.gate(2)).toMatchObject({ state: "success" });
});

test("a deleted ledger pauses its quest until it is restored, and one that starts again writes over no work", async () => {
  onlyWithServer("sweep on demand");
  const it = await delivered(PATIENT);
  const remove = async () => {
    const sha = await it.readGit("rev-parse", `${LEDGER_BRANCH}:${ledgerPath(1)}`);
    await it.as("admin").repos.deleteFile({ ...at, branch: LEDGER_BRANCH, path: ledgerPath(1), sha, message: "Tidy" });
    await it.comment("/quest status");
  };
  const [{ quest }, refs, { jobs }] = [await it.ledger(), await it.refs("questline/1/1/"), it.github.stats()];
  await remove();
  await says(it, /cannot find[^]*deleted[^]*quest restore/);
  expect((await it.gate())?.state).not.toBe("success");
  await it.comment("/quest restore");
  await it.settle();
  expect([(await it.ledger()).quest, (await it.gate())?.state]).toEqual([quest, "success"]);
  expect(it.github.stats().jobs).toBe(jobs);

  await remove();
  await eventually(async () => expect((await it.gate())?.state).not.toBe("success"));
  await says(it, /cannot find/);
  await it.as("writer").git.deleteRef({ ...at, ref: "heads/quest/1" });
  // GitHub's times are whole seconds.
  await sleep(1_000);
  await it.unlabel();
  await it.label();
  await eventually(async () => expect((await it.ledger()).quest.run).toBe(2));
  await it.settle();
  expect(await it.refs("questline/1/1/")).toEqual(refs);
  expect(await it.gate(3)).toMatchObject({ state: "success" });
});

test("a long history leaves the branch with no file changed, and still serves to restore from", async () => {
  keepOnBranch(2);
  const it = await story(PATIENT);
  it.github.faults.holdJobs();
  await it.start();
  await it.hubSettles();
  const good = await it.ledger();
  await it.commit(LEDGER_BRANCH, ledgerPath(1), "{}");
  await finishUnplanned(it);

  const [archive] = await it.refs("questline/history/");
  const root = await it.readGit("rev-list", "--max-parents=0", LEDGER_BRANCH);
  expect(await it.readGit("diff", root, archive!.object.sha)).toBe("");
  expect(await it.readGit("rev-list", "--count", `${LEDGER_BRANCH}..${archive!.object.sha}`)).toBe(
    await it.readGit("rev-list", "--count", archive!.object.sha),
  );

  await it.comment("/quest status");
  await says(it, /cannot read/);
  await it.comment("/quest restore");
  await eventually(async () => expect((await it.ledger()).request).toEqual(good.request));
});

test("a save by another hub while the history is being moved is kept", async () => {
  keepOnBranch(1);
  const it = await story();
  it.github.faults.holdJobs();
  let isArchived = false;
  it.github.faults.beforeRequest(async ({ method, path }) => {
    if (method !== "POST" || !path.endsWith("/git/commits") || isArchived) return;
    isArchived = (await it.refs("questline/history/")).length > 0;
    if (isArchived) await it.commit(LEDGER_BRANCH, "late.json", "{}");
  });
  await finishUnplanned(it);
  await eventually(async () => expect(await it.file(LEDGER_BRANCH, "late.json")).toBeDefined());
  await eventually(async () => expect(await it.refs("questline/history/")).toEqual([]));
});

test("a new App key costs an open pull request one more review, and a job at work nothing", async () => {
  onlyWithServer("key to change");
  const it = await delivered({
    faulty: true,
    script: {
      implement: async (agent) => {
        agent.write("greet.txt", "hello\n");
        while (agent.prompt.includes("Take your time")) {
          agent.say("waiting");
          if (agent.tool("inbox_read", { wait: 1 }).output.includes("Go on")) break;
        }
        agent.done();
      },
    },
  });
  const before = await it.ledger();
  const second = await it.start("Greet more", "Take your time");
  await eventually(() => expect(it.said()).toContain("waiting"));

  await it.hub.close();
  await it.startHub({ privateKey: await it.github.faults.replaceAppKey() });
  await it.comment("/quest tell dev Go on", second);
  await it.settle();

  const after = await it.ledger();
  expect(after.quest.tasks).toEqual(before.quest.tasks);
  expect(after.reviews).toMatchObject([before.reviews[0], { head: before.pull.head, approved: true }]);
  const pulls = await it.pulls();
  expect(pulls.map(({ head }) => head.ref)).toEqual(["quest/1", `quest/${second}`]);
  for (const { number } of pulls) expect(await it.gate(number)).toMatchObject({ state: "success" });
  expect([it.runs("implement").length, it.runs("security").length]).toEqual([2, 3]);
  expect(pulls[0]!.head.sha).toBe(before.pull.head);
});

test("a label past the limit of open quests says so, and starts its quest once another has ended", async () => {
  onlyWithServer("count of open quests");
  const { openQuests } = LIMITS;
  Object.assign(LIMITS, { openQuests: 1 });
  onTestFinished(() => void Object.assign(LIMITS, { openQuests }));
  const it = await held();
  await it.start();
  await it.hubSettles();
  const late = await it.start();
  await says(it, /No quest was started: this repository has 1 open quests, which is the limit/, late);

  await it.comment("/quest cancel");
  await eventually(async () => expect((await it.ledger()).ended).toBe("cancelled"));
  await it.comment("/quest status", late);
  await eventually(async () => expect((await it.ledger(late)).quest.run).toBe(1));
});

test("in actions mode too, a damaged ledger is reported, and restored by a comment", async () => {
  const it = await delivered({ mode: "actions", faulty: true });
  await it.commit(LEDGER_BRANCH, ledgerPath(1), "{");
  await it.comment("/quest status");
  await it.settle();
  expect((await it.comments()).at(-1)).toMatch(/cannot read[^]*quest restore/);
  expect((await it.gate())?.state).not.toBe("success");

  await it.comment("/quest restore");
  await it.settle();
  expect(await it.comments()).toContainEqual(expect.stringContaining("The ledger is back"));
  expect(await it.gate()).toMatchObject({ state: "success" });
});
