import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

test("an App finds its installation with a JWT that is neither expired nor too long-lived", async () => {
  const { github, as, jwt, app, writer } = await standIn();
  const { apps } = as(await jwt());
  expect((await apps.getAuthenticated()).data.slug).toBe("helper");
  expect((await apps.listInstallations()).data).toMatchObject([{ id: github.app.installationId }]);
  expect((await apps.getRepoInstallation(at)).data.id).toBe(github.app.installationId);
  for (const claims of [{ exp: 1 }, { exp: 2 ** 32 }, { iss: "1" }]) {
    expect(await refusal(as(await jwt(claims)).apps.getAuthenticated())).toMatch(/^401/);
  }
  expect(await refusal(app.apps.getAuthenticated())).toMatch(/^401/);
  expect(await refusal(app.users.getAuthenticated())).toMatch(/^403/);
  expect((await writer.users.getAuthenticated()).data.login).toBe("writer");
});

test("an installation token has only what it was given, for an hour", async () => {
  const { github, repo, as, mint, clock } = await standIn({ repository: { visibility: "private" } });
  await github.createRepository({ fullName: "acme/other", visibility: "private" });
  expect(await refusal(mint({ permissions: { workflows: "write" } }))).toMatch(/^422/);
  const narrow = as(await mint({ repository_ids: [repo.id], permissions: { issues: "read" } }));
  expect((await narrow.apps.listReposAccessibleToInstallation()).data.total_count).toBe(1);
  expect((await narrow.repos.get(at)).data.private).toBe(true);
  expect(await refusal(narrow.issues.create({ ...at, title: "t" }))).toMatch(
    /^403 Resource not accessible by integration/,
  );
  expect(await refusal(narrow.repos.getContent({ ...at, path: "README.md" }))).toMatch(/^403/);
  expect(await refusal(narrow.repos.get({ owner: "acme", repo: "other" }))).toMatch(/^404/);
  clock.ahead = 3_600_000;
  expect(await refusal(narrow.repos.get(at))).toMatch(/^401 Bad credentials/);
});

test("the permission endpoint reports triage as read, maintain as write, and a bot as none", async () => {
  const { github, app } = await standIn();
  github.addUser("keeper", "maintain");
  github.addUser("stranger", "none");
  const levels = ["triager", "keeper", "stranger", "helper[bot]"].map(async (username) => {
    const { data } = await app.repos.getCollaboratorPermissionLevel({ ...at, username });
    return `${data.permission}/${data.role_name}`;
  });
  expect(await Promise.all(levels)).toEqual(["read/triage", "write/maintain", "read/read", "none/"]);
});

test("git needs a token for a private repository, and write access to push", async () => {
  const { github, as, clone, mint, tip } = await standIn({ repository: { visibility: "private" } });
  expect(await refusal(as().repos.get(at))).toMatch(/^404/);
  await expect(clone()).rejects.toThrow(/could not read Username/);
  await expect(clone(github.addUser("stranger", "none"))).rejects.toThrow(/not found/);
  await expect((await clone(github.tokens.triager)).git("push", "origin", "HEAD:topic")).rejects.toThrow(/403/);

  const { git, path } = await clone(await mint(), "--depth=1");
  await writeFile(join(path, "big"), randomBytes(2 << 20));
  await git("add", "big");
  await git("commit", "-m", "Big");
  await git("push");
  expect(await tip()).toBe(await git("rev-parse", "HEAD"));
});

test.for([[[]], [["--depth=2"]]])(
  "a repository copied from a clone made with %j keeps its history and leaves it alone",
  async ([flags]) => {
    const { github, admin, push, clone, gitIn, dir } = await standIn();
    await push("main", { a: "1" });
    const head = await push("main", { b: "2" });
    const { git, path } = await clone(undefined, ...flags);
    const copy = await github.createRepository({
      fullName: "acme/copy",
      from: { dir: path, ref: "main" },
      defaultBranch: "trunk",
      files: { c: "3" },
    });
    const { data } = await admin.repos.listCommits({ owner: "acme", repo: "copy" });
    expect([data.length, data[1].sha]).toEqual([flags.length > 0 ? 3 : 4, head]);
    await gitIn(dir)("clone", copy.cloneUrl, "copy");
    expect(await gitIn(join(dir, "copy"))("ls-tree", "--name-only", "trunk")).toBe("README.md\na\nb\nc");
    expect([await git("rev-parse", "HEAD"), await git("status", "--porcelain")]).toEqual([head, ""]);
  },
);

test("a route that is not modelled says so, and broken JSON is refused", async () => {
  const { github, writer } = await standIn({ malformed: [/POST .*issues request/] });
  expect(await refusal(writer.repos.listReleases(at))).toMatch(
    /^404 .*does not model GET \/repos\/acme\/app\/releases/,
  );
  const headers = { authorization: `token ${github.tokens.writer}` };
  expect(
    (await github.fetch(`${github.apiUrl}/repos/acme/app/issues`, { method: "POST", headers, body: "{" })).status,
  ).toBe(400);
});
