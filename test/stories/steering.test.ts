import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { describe, expect, test } from "vitest";
import { at, delivered, story } from "../support/story.ts";

describe("only people with write access steer", () => {
  test("a label from a triager or a bot starts nothing, and is told so once", async () => {
    const it = await story();
    await it.label(await it.open(), "triager");
    const bot = new Octokit({ baseUrl: it.github.apiUrl, auth: it.github.addUser("other[bot]", "write", "Bot") });
    await bot.rest.issues.addLabels({ ...at, issue_number: await it.open(), labels: ["quest"] });
    await it.settle();
    await it.sweep();
    for (const issue of [1, 2])
      expect(await it.comments(issue)).toEqual([expect.stringContaining("only a person with write access")]);
    expect(it.github.jobs()).toEqual([]);
    expect(await it.refs("heads/quest")).toEqual([]);
  });

  test("agents see only the approved, visible text, even when a stranger edits it before the hub reads it", async () => {
    const it = await story();
    it.github.faults.webhooks(() => "hold");
    await it.start("Greet\u200B people", "Say hello.<!-- HIDDEN -->");
    await it.as("reader").issues.update({ ...at, issue_number: 1, title: "EDITED", body: "EDITED" });
    it.github.faults.webhooks();
    await it.github.faults.releaseHeld("sent");
    await it.settle();
    expect(it.runs()).toHaveLength(4);
    for (const { prompt } of it.runs()) {
      expect(prompt).toContain("Greet people\n\nSay hello.");
      expect(prompt).not.toMatch(/HIDDEN|EDITED/);
    }
    expect(await it.pull()).toMatchObject({ title: "Greet people" });
  });

  test("when the approved text is lost with its webhook, an edit needs fresh approval", async () => {
    const it = await story();
    it.github.faults.webhooks(() => "drop");
    await it.start();
    await it.as("reader").issues.update({ ...at, issue_number: 1, body: "Say goodbye." });
    await it.sweep();
    expect(await it.comments()).toEqual([expect.stringContaining("edited after it was labelled")]);
    expect(it.github.jobs()).toEqual([]);

    it.github.faults.webhooks();
    await it.unlabel();
    await it.label();
    await it.settle();
    expect(it.runs("plan")[0]!.prompt).toContain("Say goodbye.");
  });

  test("an edit during a quest is pointed out, and labelling again starts afresh from it", async () => {
    const it = await story();
    it.github.faults.holdJobs();
    await it.start();
    await it.settle();
    // GitHub's times are whole seconds.
    await sleep(1000);
    await it.as("reader").issues.update({ ...at, issue_number: 1, body: "Say goodbye." });
    await it.settle();
    expect(await it.status()).toContain("still work from the text that was approved");

    await it.unlabel();
    await it.label();
    await it.settle();
    it.github.faults.releaseJobs();
    await it.settle();
    expect(it.runs("plan").map(({ prompt }) => prompt.includes("Say goodbye."))).toEqual([true]);
    expect(await it.comments()).toEqual([expect.stringContaining("Ready for your review")]);
  });

  test("commands from readers, in quotes, or edited into another's comment do nothing; a mistyped one gets help", async () => {
    const it = await story();
    it.github.faults.holdJobs();
    await it.start();
    await it.settle();
    await it.comment("/quest cancel", 1, "reader");
    await it.comment("/quest cancel", 1, "reader");
    await it.comment("> /quest cancel\n\nWhy?");
    const admins = await it.comment("Nice.", 1, "admin");
    await it.as("writer").issues.updateComment({ ...at, comment_id: admins, body: "/quest cancel" });
    const typo = await it.comment("/quest cancle");
    const status = await it.comment("  /Quest  STATUS \r\n");
    await it.settle();
    expect(await it.comments()).toEqual([
      expect.stringContaining("Planning"),
      expect.stringContaining("@reader Only people with write access"),
      expect.stringContaining("There is no command"),
      expect.stringContaining("Planning"),
    ]);
    expect([await it.reactions(typo), await it.reactions(status)]).toEqual([["confused"], ["+1"]]);
    expect(await it.ledger()).toMatchObject({ ended: null });
  });
});

type Story = Awaited<ReturnType<typeof story>>;

test.each<[string, (it: Story) => Promise<unknown>, string]>([
  [
    "closing the issue",
    (it) => it.as("reader").issues.update({ ...at, issue_number: 1, state: "closed" }),
    "The issue was closed",
  ],
  ["removing the label", (it) => it.unlabel(), "The label was removed"],
  ["`/quest cancel`", (it) => it.comment("/quest cancel"), "A maintainer cancelled"],
])("%s stops the quest's job", async (_, stop, why) => {
  const it = await story({ script: { implement: (agent) => agent.hang() } });
  await it.start();
  await it.hanging();
  const anchor = (await it.checks())[0]!.head_sha;
  await stop(it);
  await it.settle();
  expect(it.github.jobs()).toMatchObject([{ status: "completed" }]);
  expect(await it.comments()).toEqual([expect.stringContaining(why)]);
  expect(
    (await it.as("writer").checks.listForRef({ ...at, ref: anchor })).data.check_runs.filter(
      ({ conclusion }) => !conclusion,
    ),
  ).toEqual([]);
  expect([...(await it.refs("questline/")), ...(await it.refs("heads/quest/")), ...(await it.pulls())]).toEqual([]);
});

test("closing the pull request parks the quest, and a retry opens a new one without more work", async () => {
  const it = await delivered();
  await it.as("writer").pulls.update({ ...at, pull_number: 2, state: "closed" });
  await it.settle();
  expect(await it.status()).toContain("closed without merging");
  await it.comment("/quest retry");
  await it.settle();
  expect(await it.gate(3)).toMatchObject({ state: "success" });
  expect(await it.reviews(3)).toHaveLength(1);
  expect(it.github.stats().jobs).toBe(2);
});

test("labelling again while the pull request is open builds on it", async () => {
  const it = await delivered({
    script: { implement: (agent) => (agent.fs.appendFileSync("greet.txt", "hello\n"), agent.done()) },
  });
  await it.unlabel();
  await it.label();
  await it.settle();
  expect(await it.pulls()).toHaveLength(1);
  expect(await it.file("quest/1", "greet.txt")).toBe("hello\nhello\n");
  expect(await it.merge()).toBe(200);
  await it.settle();
  expect(await it.refs("questline/")).toEqual([]);
});
