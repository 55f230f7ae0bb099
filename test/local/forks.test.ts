import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const theirs = { owner: "stranger", repo: "app" };

async function withForkPull(repository = {}) {
  const world = await standIn({ repository });
  const token = world.github.addUser("stranger", "none");
  const stranger = world.as(token);
  const { data: fork } = await stranger.repos.createFork(at);
  const { path, git } = await world.clone();
  const pushToFork = async (content) => {
    await writeFile(join(path, "a"), content);
    await git("add", "a");
    await git("commit", "-m", "Change");
    await git("push", fork.clone_url.replace("//", `//x:${token}@`), "HEAD:main");
    return git("rev-parse", "HEAD");
  };
  const sha = await pushToFork("1\n");
  const { data } = await stranger.pulls.create({ ...at, title: "From afar", head: "stranger:main", base: "main" });
  return { ...world, stranger, pushToFork, sha, data, pull: { ...at, pull_number: data.number } };
}

test("a fork's pull request follows the fork, and the App can read and check its head but not push to it", async () => {
  const { app, writer, stranger, data, pull, pushToFork, push, clone, events } = await withForkPull();
  expect(data.head).toMatchObject({ label: "stranger:main", repo: { full_name: "stranger/app", fork: true } });
  expect(await refusal(stranger.pulls.create({ ...at, title: "Again", head: "stranger:main", base: "main" }))).toMatch(
    /already exists/,
  );
  const sha = await pushToFork("2\n");
  await push("main", { b: "" });
  expect(events()).toEqual(["pull_request.opened", "pull_request.synchronize", "push"]);
  for (const client of [app, writer]) {
    expect(await refusal(client.git.updateRef({ ...theirs, ref: "heads/main", sha }))).toMatch(/^403/);
  }
  for (const wanted of ["refs/pull/1/head", sha]) {
    const { git } = await clone();
    await git("fetch", "origin", wanted);
    expect(await git("show", "FETCH_HEAD:a")).toBe("2");
    const { data: compared } = await app.repos.compareCommitsWithBasehead({
      ...at,
      basehead: `main...${wanted === sha ? sha : "stranger:main"}`,
    });
    expect(compared.files).toMatchObject([{ filename: "a" }]);
  }
  expect((await app.checks.create({ ...at, name: "gate", head_sha: sha })).data.pull_requests).toEqual([]);
  const { repository } = await app.graphql(`{ repository(owner: "acme", name: "app") { pullRequest(number: 1) {
    isCrossRepository headRepositoryOwner { login } headRepository { nameWithOwner } headRef { target { oid } } } } }`);
  expect(repository.pullRequest).toEqual({
    isCrossRepository: true,
    headRepositoryOwner: { login: "stranger" },
    headRepository: { nameWithOwner: "stranger/app" },
    headRef: { target: { oid: sha } },
  });
  expect((await writer.pulls.merge({ ...pull, sha })).data.merged).toBe(true);
});

test("a fork's pull request runs CI without the repository's secrets", async () => {
  const ci = `{ on: [push, pull_request], jobs: { test: { runs-on: ubuntu-24.04, steps: [{ run: 'echo "key [\${{ secrets.KEY }}]"' }] } } }`;
  const { github } = await withForkPull({ secrets: { KEY: "made-up" }, files: { ".github/workflows/ci.yml": ci } });
  await github.idle();
  expect(github.jobs()).toMatchObject([{ repository: "acme/app", log: expect.stringMatching(/^key \[]$/m) }]);
});
