import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const first = { ...at, issue_number: 1 };

test("each role does to an issue only what it may", async () => {
  const { reader, triager, writer, app, events } = await standIn();
  expect((await reader.issues.create({ ...at, title: "Bug", labels: ["urgent"] })).data.labels).toEqual([]);
  await reader.issues.update({ ...first, body: "More" });
  expect(await refusal(reader.issues.addLabels({ ...first, labels: ["urgent"] }))).toMatch(/^403/);
  expect(await refusal(triager.issues.update({ ...first, title: "Mine" }))).toMatch(/^403/);
  await triager.issues.addLabels({ ...first, labels: ["Urgent"] });
  expect(
    (await writer.issues.setLabels({ ...first, labels: ["URGENT", "a/b c"] })).data.map(({ name }) => name),
  ).toEqual(["Urgent", "a/b c"]);
  await app.issues.removeLabel({ ...first, name: "a/b c" });
  await triager.issues.update({ ...first, state: "closed" });
  await writer.issues.update({ ...first, title: "Better", state: "open" });

  const actions = ["opened", "edited", "labeled", "labeled", "unlabeled", "closed", "edited", "reopened"];
  expect(events()).toEqual(actions.map((action) => `issues.${action}`));
  const { data } = await reader.issues.listEvents(first);
  expect(data.map(({ actor, event }) => `${actor.login} ${event}`)).toEqual([
    "triager labeled",
    "writer labeled",
    "helper[bot] unlabeled",
    "triager closed",
    "writer renamed",
    "writer reopened",
  ]);
  expect(await refusal(writer.issues.createLabel({ ...at, name: "urgent" }))).toMatch(/already_exists/);
  expect((await reader.issues.listLabelsForRepo(at)).data).toHaveLength(2);
});

test("a comment is changed by its author or a writer, and takes each reaction once", async () => {
  const { reader, triager, writer, app, events } = await standIn();
  await reader.issues.create({ ...at, title: "Bug" });
  const comment = { ...at, comment_id: (await reader.issues.createComment({ ...first, body: "a" })).data.id };
  expect(await refusal(triager.issues.updateComment({ ...comment, body: "b" }))).toMatch(/^403/);
  await writer.issues.updateComment({ ...comment, body: "b" });
  const react = async () => (await app.reactions.createForIssueComment({ ...comment, content: "eyes" })).status;
  expect([await react(), await react()]).toEqual([201, 200]);
  expect((await reader.reactions.listForIssueComment(comment)).data).toHaveLength(1);
  expect((await reader.issues.listEventsForTimeline(first)).data).toMatchObject([{ event: "commented", body: "b" }]);
  await reader.issues.deleteComment(comment);
  expect((await reader.issues.listComments(first)).data).toEqual([]);
  expect(events().slice(1)).toEqual(["issue_comment.created", "issue_comment.edited", "issue_comment.deleted"]);
});

test("text over GitHub's limits is refused", async () => {
  const { app } = await standIn();
  await app.issues.create({ ...at, title: "x".repeat(256) });
  await app.issues.createComment({ ...first, body: "😀".repeat(65_536) });
  expect(await refusal(app.issues.createComment({ ...first, body: "x".repeat(65_537) }))).toMatch(/^422 .*too long/);
  expect(await refusal(app.issues.update({ ...first, title: "x".repeat(257) }))).toMatch(/^422 .*too long/);
  expect(await refusal(app.issues.addLabels({ ...first, labels: ["x".repeat(51)] }))).toMatch(/^422 .*too long/);
});

test("the issue list includes pull requests, filters, pages, and has ETags that last as long as the token", async () => {
  const { app, writer, as, mint, clock, openPull } = await standIn();
  for (const labels of [["a"], ["a", "b"], []]) await writer.issues.create({ ...at, title: "t", labels });
  await openPull(writer, "topic", { a: "1" });
  clock.ahead = 120_000;
  await writer.issues.createComment({ ...first, body: "bump" });
  const numbers = (filter) =>
    app.paginate(app.issues.listForRepo, { ...at, per_page: 3, ...filter }, ({ data }) => data.map((it) => it.number));
  expect(await numbers()).toEqual([4, 3, 2, 1]);
  expect(await numbers({ labels: "A,b" })).toEqual([2]);
  expect(await numbers({ sort: "updated", direction: "asc" })).toEqual([2, 3, 4, 1]);
  expect(await numbers({ since: new Date(Date.now() + 60_000).toISOString() })).toEqual([1]);

  const again = { ...at, headers: { "if-none-match": (await app.issues.listForRepo(at)).headers.etag } };
  expect(await refusal(app.issues.listForRepo(again))).toMatch(/^304/);
  expect((await as(await mint()).issues.listForRepo(again)).status).toBe(200);
});
