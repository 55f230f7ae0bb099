import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const lib = { owner: "acme", repo: "lib" };

test("the App neither sees nor hears a repository that it is not installed on", async () => {
  const { github, app, writer, as, jwt, mint, events } = await standIn();
  await github.createRepository({ fullName: "acme/lib", visibility: "private", installed: false });
  await github.createRepository({ fullName: "other/open" });
  await writer.issues.create({ ...lib, title: "t" });
  expect(events()).toEqual([]);
  expect(await refusal(app.repos.get(lib))).toMatch(/^404/);
  expect(await refusal(as(await jwt()).apps.getRepoInstallation(lib))).toMatch(/^404/);
  expect(await refusal(mint({ repositories: ["lib"] }))).toMatch(/^422/);
  expect((await app.repos.get({ owner: "other", repo: "open" })).data.visibility).toBe("public");
  expect(await refusal(app.issues.create({ owner: "other", repo: "open", title: "t" }))).toMatch(/^403/);
  expect((await app.apps.listReposAccessibleToInstallation()).data).toMatchObject({
    repository_selection: "selected",
    repositories: [{ name: "app" }],
  });
});

test("a role can differ in one repository, and every member reads an internal one", async () => {
  const { github, app, writer, reader, as } = await standIn();
  await github.createRepository({ fullName: "acme/lib", visibility: "internal" });
  github.setRole("acme/lib", "writer", "none");
  github.setRole("acme/lib", "reader", "admin");
  const role = async (place, username) =>
    (await app.repos.getCollaboratorPermissionLevel({ ...place, username })).data.role_name;
  expect([await role(at, "writer"), await role(lib, "writer")]).toEqual(["write", "read"]);
  expect((await writer.repos.get(lib)).data).toMatchObject({ private: true, visibility: "internal" });
  expect(await refusal(writer.git.createBlob({ ...lib, content: "a" }))).toMatch(/^403/);
  expect((await reader.git.createBlob({ ...lib, content: "a" })).status).toBe(201);
  expect(await refusal(as(github.addUser("stranger", "none")).repos.get(lib))).toMatch(/^404/);
});

test("a narrowed token binds git too, until it is revoked", async () => {
  const { github, as, mint, clone } = await standIn({ repository: { visibility: "private" } });
  await github.createRepository({ fullName: "acme/lib" });
  await expect(clone(await mint({ repositories: ["lib"] }))).rejects.toThrow(/not found/);
  await expect(clone(await mint({ permissions: { issues: "read" } }))).rejects.toThrow(/403/);
  const token = await mint({ repositories: ["app"], permissions: { contents: "read" } });
  const { git } = await clone(token);
  await expect(git("push", "origin", "HEAD:topic")).rejects.toThrow(/403/);
  await as(token).apps.revokeInstallationAccessToken();
  await expect(git("fetch")).rejects.toThrow(/Authentication failed/);
});

test("one query reads hundreds of files and several repositories, and names the missing one", async () => {
  const names = Array.from({ length: 300 }, (_, index) => `f${index}`);
  const files = Object.fromEntries(names.map((name) => [`many/${name}`, name]));
  const repository = { files: { ...files, big: "x".repeat(600_000), binary: "\0" } };
  const { app, repo } = await standIn({ repository });
  const blob = (alias, path) => `${alias}: object(expression: "HEAD:${path}") { ...blob }`;
  const { data, errors } = await app
    .graphql(
      `{ gone: repository(owner: "acme", name: ".github") { id }
         own: repository(owner: "acme", name: "app") { databaseId nameWithOwner visibility
           root: object(expression: "HEAD") { ... on Commit { tree { entries { name type mode oid } } } }
           ${blob("big", "big")} ${blob("binary", "binary")} ${blob("none", "many/none")}
           ${names.map((name) => blob(name, `many/${name}`)).join(" ")} } }
       fragment blob on Blob { text isBinary isTruncated byteSize }`,
    )
    .catch((error) => error);
  expect(errors).toMatchObject([{ type: "NOT_FOUND", path: ["gone"] }]);
  expect(names.map((name) => data.own[name].text)).toEqual(names);
  expect(data.own).toMatchObject({
    databaseId: repo.id,
    visibility: "PUBLIC",
    root: { tree: { entries: [{ mode: 0o100644 }, { name: "binary" }, { type: "tree" }] } },
    big: { isTruncated: true, byteSize: 600_000 },
    binary: { isBinary: true, text: null },
    none: null,
  });
  const { tree } = (await app.git.getTree({ ...at, tree_sha: "main", recursive: "1" })).data;
  expect(tree.find(({ path }) => path === "many/f10").size).toBe(3);
});

test("a rename is listed under both names, and annotations add up 50 at a time", async () => {
  const { app, openPull } = await standIn({ malformed: [/check-runs.* request: .*more than 50/] });
  const { pull, sha } = await openPull(app, "topic", { "README.md": null, "NEW.md": "one\ntwo\nthree\n" });
  const renamed = [{ status: "renamed", filename: "NEW.md", previous_filename: "README.md" }];
  expect((await app.pulls.listFiles(pull)).data).toMatchObject(renamed);
  const compared = await app.repos.compareCommitsWithBasehead({ ...at, basehead: "main...topic" });
  expect(compared.data.files).toMatchObject(renamed);

  const note = { path: "NEW.md", start_line: 1, end_line: 2, annotation_level: "notice", message: "m" };
  const output = (length, more) => ({
    title: "t",
    summary: "s",
    annotations: Array.from({ length }, () => ({ ...note, ...more })),
  });
  const { data } = await app.checks.create({ ...at, name: "c", head_sha: sha, output: output(50) });
  const run = { ...at, check_run_id: data.id };
  await app.checks.update({ ...run, output: output(5) });
  expect(await refusal(app.checks.update({ ...run, output: output(51) }))).toMatch(/^422/);
  expect(await refusal(app.checks.update({ ...run, output: output(1, { start_column: 1 }) }))).toMatch(/^422/);
  expect(await app.paginate(app.checks.listAnnotations, run)).toHaveLength(55);
});

test("a pull request merges only by a method that the repository allows", async () => {
  const { app, admin, openPull } = await standIn({ repository: { mergeMethods: ["squash"] } });
  const { pull, sha } = await openPull(app, "topic", { a: "" });
  expect((await app.repos.get(at)).data).toMatchObject({ allow_merge_commit: false, allow_squash_merge: true });
  expect(await refusal(app.pulls.merge(pull))).toMatch(/^405 Merge commits are not allowed/);
  expect(await refusal(admin.repos.update({ ...at, allow_squash_merge: false }))).toMatch(/^422/);
  await admin.repos.update({ ...at, allow_rebase_merge: true });
  expect((await app.pulls.merge({ ...pull, sha, merge_method: "rebase" })).data.merged).toBe(true);
});

test("dependency review is refused until a test gives it an answer", async () => {
  const { github, app, openPull } = await standIn();
  const { sha } = await openPull(app, "topic", { "package.json": "{}" });
  const review = (head = sha) => app.dependencyGraph.diffRange({ ...at, basehead: `main...${head}` });
  expect(await refusal(review())).toMatch(/^403/);
  const vulnerabilities = [{ severity: "high", advisory_ghsa_id: "GHSA-made-up", advisory_summary: "Pads badly" }];
  github.setDependencyChanges("acme/app", (_base, head) =>
    head === sha ? [{ name: "pad", version: "1.0.0", vulnerabilities }] : [],
  );
  expect((await review()).data).toMatchObject([{ change_type: "added", name: "pad", vulnerabilities }]);
  expect((await review("main")).data).toEqual([]);
  expect(await refusal(review("gone"))).toMatch(/^404/);
});

test("polling a repository's comments answers 304 until one is edited", async () => {
  const { app, writer, clock } = await standIn();
  await writer.issues.create({ ...at, title: "Talk" });
  const say = async (body) => (await writer.issues.createComment({ ...at, issue_number: 1, body })).data;
  const [first, second] = [await say("one"), await say("two")];
  const since = new Date(Date.parse(second.updated_at) + 5000).toISOString();
  const poll = (headers = {}) =>
    app.issues.listCommentsForRepo({ ...at, sort: "updated", direction: "desc", since, headers });
  const { data, headers } = await poll();
  const conditional = { "if-none-match": headers.etag };
  expect([data, await refusal(poll(conditional))]).toEqual([[], "304 Not modified"]);
  clock.ahead = 10_000;
  await writer.issues.updateComment({ ...at, comment_id: first.id, body: "edited" });
  expect((await poll(conditional)).data).toMatchObject([{ body: "edited" }]);
});
