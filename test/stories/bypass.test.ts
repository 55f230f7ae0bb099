import { expect, test } from "vitest";
import { GATE_RULESET } from "../../cli/installation.ts";
import { MODE } from "../support/modes.ts";
import type { Script } from "../support/script.ts";
import { at, delivered, type Story, story } from "../support/story.ts";

const WARY: Script = {
  security: (agent) =>
    agent.prompt.includes("+unsafe")
      ? agent.reject("It is unsafe.", [{ path: "hotfix.txt", line: 1, severity: "high", message: "Remove this." }])
      : agent.approve(),
};
const workflow = { ...at, workflow_id: "questline.yml" };

async function whileDown(it: Story, act: () => Promise<unknown>) {
  const { actions } = it.as("admin");
  await (MODE === "app" ? it.hub.close() : actions.disableWorkflow(workflow));
  await act();
  await it.github.idle();
  await (MODE === "app" ? it.startHub() : actions.enableWorkflow(workflow));
  await it.sweep();
}

async function hotfix(it: Story, branch = "hotfix") {
  await it.branch(branch);
  await it.commit(branch, `${branch}.txt`, "unsafe\n");
  const { number } = await it.openPull(branch);
  await it.as("admin").pulls.merge({ ...at, pull_number: number });
  await it.as("admin").git.deleteRef({ ...at, ref: `heads/${branch}` });
}

test("the returning hub reviews what an admin merged past the gate, once, and tells that admin", async () => {
  const it = await story({ script: WARY });
  await whileDown(it, () => hotfix(it));
  expect(await it.comments()).toEqual([expect.stringContaining("@admin This was merged without security's approval")]);
  expect(await it.reviews(1)).toMatchObject([
    { state: "COMMENTED", body: expect.stringMatching(/asked for changes[^]*@admin, this code is merged already/) },
  ]);

  await whileDown(it, () => it.comment("Thanks."));
  expect(it.runs("security")).toHaveLength(1);
  expect(await it.reviews(1)).toHaveLength(1);
  expect(await it.ledger()).toMatchObject({ bypassedBy: "admin", ended: "merged" });
});

test("so is a commit that was pushed onto a quest's approved pull request and merged with it", async () => {
  const it = await delivered({ script: WARY });
  await whileDown(it, async () => {
    await it.commit("quest/1", "hotfix.txt", "unsafe\n");
    await it.as("admin").pulls.merge({ ...at, pull_number: 2, merge_method: "squash" });
  });
  expect((await it.reviews(2)).at(-1)?.body).toContain("this code is merged already");
  expect(await it.ledger(1)).toMatchObject({ ended: "merged" });
});

test("a merge with a green gate, or while the gate is not required, is no bypass", async () => {
  const it = await story();
  await it.branch("mine");
  await it.commit("mine", "mine.txt", "mine\n");
  await it.openPull("mine");
  await it.settle();
  await whileDown(it, () => it.merge());
  const { repos } = it.as("admin");
  const ruleset_id = (await repos.getRepoRulesets(at)).data.find(({ name }) => name === GATE_RULESET)!.id;
  await repos.deleteRepoRuleset({ ...at, ruleset_id });
  await whileDown(it, () => hotfix(it));
  expect(it.runs("security")).toHaveLength(1);
  expect([await it.comments(1), await it.comments(2)]).toEqual([[], []]);
});
