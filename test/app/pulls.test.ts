import { Octokit } from "@octokit/rest";
import nock from "nock";
import { expect, test } from "vitest";
import type { Remote } from "../../app/github/remote.ts";
import { readPull } from "../../app/read/pulls.ts";
import { questIssueOf } from "../../app/write/gate.ts";
import { DEFAULT_CONFIG } from "../../core/config.ts";
import type { Rules } from "../../core/rules.ts";

const API = "https://github.example.com/api/v3";
const remote = { id: 1, at: { owner: "acme", repo: "app" }, octokit: new Octokit({ baseUrl: API }) } as Remote;
const fromFork = {
  number: 2,
  state: "OPEN",
  isDraft: false,
  isCrossRepository: true,
  author: { __typename: "User", login: "writer" },
  headRefName: "quest/1",
  headRefOid: "head",
  baseRefName: "main",
  baseRef: { target: { oid: "tip" } },
} as const;

test("a fork's pull request waits for a request and is no quest's; one too long to read may hold a quest's commits", async () => {
  nock.disableNetConnect();
  const commits = Array.from({ length: 100 }, () => ({ sha: "a", commit: { message: "Mine" } }));
  nock(API)
    .get("/repos/acme/app/compare/tip...head")
    .query(true)
    .times(10)
    .reply(200, { total_commits: 5000, commits, merge_base_commit: { sha: "base" } });
  expect(
    await readPull(remote, fromFork, () => Promise.resolve(true), { config: DEFAULT_CONFIG } as Rules),
  ).toMatchObject({
    onRequest: "fork",
    mergeBase: "base",
    holdsQuestCommits: true,
  });
  expect(questIssueOf(fromFork)).toBeUndefined();
});
