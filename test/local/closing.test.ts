import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const CLOSERS = `query($all: Boolean) { repository(owner: "acme", name: "app") { issue(number: 1) { state
  closedByPullRequestsReferences(first: 5, includeClosedPrs: $all) { nodes { number } } } } }`;

test("only a pull request into the default branch links and closes an issue", async () => {
  const { app, openPull, tip } = await standIn();
  await app.issues.create({ ...at, title: "t" });
  await app.git.createRef({ ...at, ref: "refs/heads/release", sha: await tip() });
  const backport = await openPull(app, "backport", { a: "1" }, { base: "release", body: "Fixes #1" });
  const fix = await openPull(app, "fix", { a: "1" }, { body: "Closes acme/app#1" });
  await openPull(app, "quote", { b: "1" }, { body: "`Closes #1`" });
  const state = async (all = false) => {
    const { issue } = (await app.graphql(CLOSERS, { all })).repository;
    return [issue.state, ...issue.closedByPullRequestsReferences.nodes.map(({ number }) => number)];
  };
  await app.pulls.merge(backport.pull);
  expect(await state()).toEqual(["OPEN", 3]);
  await app.pulls.merge(fix.pull);
  expect([await state(), await state(true)]).toEqual([["CLOSED"], ["CLOSED", 3]]);
});

test("an admin can have merged branches deleted, and what was stacked on them moves down", async () => {
  const { app, admin, openPull, tip } = await standIn();
  const setting = { ...at, delete_branch_on_merge: true };
  expect(await refusal(app.repos.update(setting))).toMatch(/^403/);
  await admin.repos.update(setting);
  expect((await app.repos.get(at)).data.delete_branch_on_merge).toBe(true);
  const lower = await openPull(app, "lower", { a: "1" });
  const upper = await openPull(app, "upper", { b: "1" }, { base: "lower" });
  await app.pulls.merge(lower.pull);
  expect(await refusal(tip("lower"))).toMatch(/^404/);
  expect((await app.pulls.get(upper.pull)).data).toMatchObject({ state: "open", base: { ref: "main" } });
});
