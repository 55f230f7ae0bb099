import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const ISSUE = "/repos/{owner}/{repo}/issues/{issue_number}";
const on = ({ number }) => ({ ...at, issue_number: number });
const adopt = (client, parent, child, more) =>
  client.issues.addSubIssue({ ...on(parent), sub_issue_id: child.id, ...more });
const block = (client, issue, blocker) =>
  client.request(`POST ${ISSUE}/dependencies/blocked_by`, { ...on(issue), issue_id: blocker.id });
const open = async (client, more) => (await client.issues.create({ ...at, title: "t", ...more })).data;
const batch = (client, fields) =>
  client.graphql(
    `mutation { ${fields.map((field, index) => `m${index}: ${field} { issue { id number } }`).join(" ")} }`,
  );

test("a sub-issue has one parent of the same owner, and never its own descendant", async () => {
  const { github, reader, triager, writer, events } = await standIn();
  const [a, b, c] = [await open(writer), await open(writer), await open(writer)];
  expect(await refusal(adopt(reader, a, b))).toMatch(/^403/);
  expect(await refusal(adopt(triager, a, { id: b.number }))).toMatch(/^404/);
  expect((await adopt(triager, a, b)).data.sub_issues_summary.total).toBe(1);
  expect(events().slice(3)).toEqual(["sub_issues.sub_issue_added", "sub_issues.parent_issue_added"]);
  expect(await refusal(adopt(triager, b, a))).toMatch(/^422 .*circular/);
  expect(await refusal(adopt(triager, c, b))).toMatch(/^422 .*one parent/);
  await adopt(triager, c, b, { replace_parent: true });
  expect((await reader.request(`GET ${ISSUE}/parent`, on(b))).data.number).toBe(c.number);
  expect((await reader.issues.listSubIssues(on(a))).data).toEqual([]);
  await triager.issues.removeSubIssue({ ...on(c), sub_issue_id: b.id });
  expect(await refusal(reader.request(`GET ${ISSUE}/parent`, on(b)))).toMatch(/^404/);
  expect((await reader.issues.listEventsForTimeline(on(c))).data).toMatchObject([
    { event: "sub_issue_added", sub_issue: { number: b.number } },
    { event: "sub_issue_removed" },
  ]);

  await github.createRepository({ fullName: "other/app" });
  expect(await refusal(adopt(writer, a, await open(writer, { owner: "other" })))).toMatch(/^422 .*same owner/);
  let parent = a;
  for (let level = 2; level <= 8; level++) parent = await open(writer, { parent_issue_id: parent.id });
  expect(await refusal(adopt(writer, parent, b))).toMatch(/^422 .*8 levels/);
});

test("dependencies form no cycle, and those in an unreadable repository are hidden", async () => {
  const { github, app, writer, events } = await standIn();
  await github.createRepository({ fullName: "acme/lib", visibility: "private", installed: false });
  const [a, b, c] = [await open(writer), await open(writer), await open(writer)];
  await block(app, b, a);
  await block(app, c, b);
  expect(await refusal(block(app, a, c))).toMatch(/^422 .*cycle/);
  expect(await refusal(block(app, b, a))).toMatch(/^422 .*already/);
  await block(writer, b, await open(writer, { repo: "lib" }));
  const list = async (client, kind) => (await client.request(`GET ${ISSUE}/dependencies/${kind}`, on(b))).data;
  expect(await list(writer, "blocked_by")).toHaveLength(2);
  expect(await list(app, "blocked_by")).toMatchObject([{ id: a.id }]);
  expect(await list(app, "blocking")).toMatchObject([{ id: c.id }]);
  await app.request(`DELETE ${ISSUE}/dependencies/blocked_by/{issue_id}`, { ...on(c), issue_id: b.id });
  expect(events().slice(-2)).toEqual(["issue_dependencies.blocked_by_removed", "issue_dependencies.blocking_removed"]);
});

test("one write makes a whole plan, and only the mutations past a limit fail", async () => {
  const { github, app, writer } = await standIn();
  const parent = await open(writer);
  const { node_id: repository } = (await writer.repos.get(at)).data;
  const create = `createIssue(input: { repositoryId: "${repository}", title: "task", parentIssueId: "${parent.node_id}" })`;
  const { writes } = github.stats();
  const made = await batch(app, Array(101).fill(create)).catch((error) => error);
  expect(github.stats().writes).toBe(writes + 1);
  expect(made.errors).toMatchObject([
    { type: "UNPROCESSABLE", path: ["m100"], message: expect.stringMatching(/100 sub/) },
  ]);
  const [first, ...others] = Array.from({ length: 100 }, (_, index) => made.data[`m${index}`]).map(
    ({ issue }) => issue.id,
  );
  const pair = (id) => `(input: { issueId: "${first}", blockingIssueId: "${id}" })`;
  const changed = await batch(app, [
    ...others.slice(0, 51).map((id) => `addBlockedBy${pair(id)}`),
    `removeBlockedBy${pair(others[0])}`,
    `closeIssue(input: { issueId: "${first}" })`,
    `reopenIssue(input: { issueId: "${first}" })`,
    `updateIssue(input: { id: "${first}", body: "new" })`,
    `closeIssue(input: { issueId: "${first}", stateReason: NOT_PLANNED })`,
    `addSubIssue(input: { issueId: "${first}", subIssueId: "I_1" })`,
  ]).catch((error) => error);
  expect(changed.errors).toMatchObject([{ path: ["m50"] }, { type: "NOT_FOUND", path: ["m56"] }]);

  const { node } = await app.graphql(`{ node(id: "${parent.node_id}") { ... on Issue {
    timelineItems(last: 1, itemTypes: [SUB_ISSUE_ADDED_EVENT]) {
      nodes { ... on SubIssueAddedEvent { actor { login } subIssue { number } } } }
    subIssues(first: 100) { totalCount nodes {
      body stateReason viewerDidAuthor parent { number } repository { nameWithOwner } blockedBy(first: 50) { totalCount }
      timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) { nodes { ... on ClosedEvent { actor { login } } } } } } } } }`);
  expect(node.timelineItems.nodes).toEqual([{ actor: { login: "helper" }, subIssue: { number: 101 } }]);
  expect(node.subIssues.totalCount).toBe(100);
  expect(node.subIssues.nodes[0]).toEqual({
    body: "new",
    stateReason: "NOT_PLANNED",
    viewerDidAuthor: true,
    parent: { number: 1 },
    repository: { nameWithOwner: "acme/app" },
    blockedBy: { totalCount: 49 },
    timelineItems: { nodes: [{ actor: { login: "helper" } }] },
  });
});

test("a mutation needs permission, and a query that could return too many nodes is refused", async () => {
  const { app, reader } = await standIn();
  const { node_id: id } = await open(app);
  await expect(batch(reader, [`closeIssue(input: { issueId: "${id}" })`])).rejects.toMatchObject({
    errors: [{ type: "FORBIDDEN" }],
  });
  const deep = `{ node(id: "${id}") { ... on Issue {
    subIssues(first: 100) { nodes { blockedBy(first: 50) { nodes { labels(first: 100) { totalCount } } } } } } } }`;
  await expect(app.graphql(deep)).rejects.toMatchObject({ errors: [{ type: "MAX_NODE_LIMIT_EXCEEDED" }] });
});
