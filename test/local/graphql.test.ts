import { readFileSync } from "node:fs";
import { buildSchema, findBreakingChanges } from "graphql";
import { expect, test } from "vitest";
import { SCHEMA } from "../../local/graphql/schema.ts";
import { at, standIn } from "./stand-in.ts";

const FACTS = `
  query($number: Int!, $before: String) { repository(owner: "acme", name: "app") {
    defaultBranchRef { name target { oid ... on Commit { tree { oid } } } }
    gone: ref(qualifiedName: "refs/heads/gone") { name }
    readme: object(expression: "main:README.md") { ... on Blob { text } }
    issueOrPullRequest(number: $number) { __typename
      ... on Issue { lastEditedAt
        timelineItems(last: 10, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) {
          nodes { __typename ... on LabeledEvent { label { name } actor { login } } } }
        comments(last: 2, before: $before) { pageInfo { hasPreviousPage startCursor }
          nodes { body fullDatabaseId viewerDidAuthor author { __typename login } editor { login } } } }
      ... on PullRequest { state headRefOid baseRef { target { oid } } } }
    pullRequests(headRefName: "topic", states: [OPEN], first: 5) { nodes { number viewerDidAuthor } } } }`;

test("the schema is a subset of GitHub's", () => {
  const github = buildSchema(readFileSync("node_modules/@octokit/graphql-schema/schema.graphql", "utf8"), {
    assumeValid: true,
  });
  expect(findBreakingChanges(buildSchema(SCHEMA), github)).toEqual([]);
});

test("one query reads an issue's history, its comments page by page, and its pull request", async () => {
  const { github, app, writer, openPull, tip } = await standIn();
  const issue = { ...at, issue_number: 1 };
  await writer.issues.create({ ...at, title: "t", labels: ["go"] });
  await writer.issues.update({ ...issue, title: "u", body: "edited", state: "closed" });
  await writer.issues.createComment({ ...issue, body: "1" });
  await writer.issues.createComment({ ...issue, body: "2" });
  const { data: own } = await app.issues.createComment({ ...issue, body: "3" });
  await writer.issues.updateComment({ ...at, comment_id: own.id, body: "three" });
  const { sha } = await openPull(app, "topic", { a: "1" });
  const before = github.stats();

  const { repository } = await app.graphql(FACTS, { number: 1 });
  expect(repository).toMatchObject({
    defaultBranchRef: { name: "main", target: { oid: await tip() } },
    gone: null,
    readme: { text: "one\ntwo\nthree\n" },
    pullRequests: { nodes: [{ number: 2, viewerDidAuthor: true }] },
  });
  const { lastEditedAt, timelineItems, comments } = repository.issueOrPullRequest;
  expect(lastEditedAt).toMatch(/:\d\dZ$/);
  expect(timelineItems.nodes).toMatchObject([
    { label: { name: "go" }, actor: { login: "writer" } },
    { __typename: "RenamedTitleEvent" },
  ]);
  expect(comments.nodes).toMatchObject([
    { body: "2", viewerDidAuthor: false, editor: null },
    {
      fullDatabaseId: String(own.id),
      viewerDidAuthor: true,
      author: { __typename: "Bot", login: "helper" },
      editor: { login: "writer" },
    },
  ]);
  const older = await app.graphql(FACTS, { number: 1, before: comments.pageInfo.startCursor });
  expect(older.repository.issueOrPullRequest.comments).toMatchObject({
    nodes: [{ body: "1" }],
    pageInfo: { hasPreviousPage: false },
  });
  expect((await app.graphql(FACTS, { number: 2 })).repository.issueOrPullRequest).toMatchObject({
    state: "OPEN",
    headRefOid: sha,
  });
  expect(github.stats()).toEqual({ ...before, requests: before.requests + 3 });
});

test("what is missing, forbidden or too large comes back as null with a typed error", async () => {
  const { app, as, mint } = await standIn({ repository: { visibility: "private" } });
  await expect(app.graphql(FACTS, { number: 9 })).rejects.toMatchObject({
    errors: [{ type: "NOT_FOUND", path: ["repository", "issueOrPullRequest"] }],
    data: { repository: { issueOrPullRequest: null } },
  });
  const issues = (count) => `{ repository(owner: "acme", name: "app") { issues(first: ${count}) { totalCount } } }`;
  await expect(app.graphql(issues(101))).rejects.toMatchObject({ errors: [{ type: "EXCESSIVE_PAGINATION" }] });
  const narrow = as(await mint({ permissions: { contents: "read" } }));
  await expect(narrow.graphql(issues(1))).rejects.toMatchObject({ errors: [{ type: "FORBIDDEN" }] });
});
