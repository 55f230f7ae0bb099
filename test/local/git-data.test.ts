import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const WORKFLOW = ".github/workflows/ci.yml";
const base64 = (text) => Buffer.from(text).toString("base64");

test("a tree of every kind of entry reaches git exactly, in a signed commit", async () => {
  const { app, tip, clone } = await standIn({ repository: { files: { "old/only.txt": "x", "a.b": "1", a: "file" } } });
  const bytes = Buffer.from([0, 255, 10, 13]);
  const blob = await app.git.createBlob({ ...at, content: bytes.toString("base64"), encoding: "base64" });
  const tree = await app.git.createTree({
    ...at,
    base_tree: await tip(),
    tree: [
      { path: "a/deep/é 100%.bin", mode: "100644", type: "blob", sha: blob.data.sha },
      { path: "a", mode: "100644", sha: null },
      { path: "run.sh", mode: "100755", content: "true\n" },
      { path: "link", mode: "120000", content: "run.sh" },
      { path: "vendor", mode: "160000", type: "commit", sha: "1".repeat(40) },
      { path: "old/only.txt", mode: "100644", sha: null },
    ],
  });
  const { data: commit } = await app.git.createCommit({
    ...at,
    message: "All",
    tree: tree.data.sha,
    parents: [await tip()],
  });
  await app.git.updateRef({ ...at, ref: "heads/main", sha: commit.sha });

  const { git } = await clone(undefined, "-c", "transfer.fsckObjects=true", "-c", "core.quotePath=false");
  const listed = await app.git.getTree({ ...at, tree_sha: "main", recursive: "1" });
  const expected = [
    "100644 a.b",
    "040000 a",
    "040000 a/deep",
    "100644 a/deep/é 100%.bin",
    "120000 link",
    "100755 run.sh",
    "160000 vendor",
  ];
  expect((await git("ls-tree", "-rt", "HEAD")).replaceAll(/ \w+ \w+\t/g, " ").split("\n")).toEqual(expected);
  expect(listed.data.tree.map(({ mode, path }) => `${mode} ${path}`)).toEqual(expected);
  const file = await app.repos.getContent({ ...at, path: "a/deep/é 100%.bin" });
  expect(Buffer.from(file.data.content, "base64")).toEqual(bytes);
  expect((await app.git.getBlob({ ...at, file_sha: blob.data.sha })).data.size).toBe(4);
  const { data: shown } = await app.repos.getCommit({ ...at, ref: commit.sha.slice(0, 8) });
  expect([shown.commit.verification.verified, shown.author.login, shown.files.length]).toEqual([
    true,
    "helper[bot]",
    6,
  ]);
});

test("a commit that names its author, or comes from a person, is not verified", async () => {
  const { app, writer, tip } = await standIn();
  const { data: head } = await app.git.getCommit({ ...at, commit_sha: await tip() });
  const input = { ...at, message: "m", tree: head.tree.sha };
  const named = await app.git.createCommit({ ...input, author: { name: "dev", email: "dev@example.com" } });
  expect(named.data.verification.verified).toBe(false);
  expect((await writer.git.createCommit(input)).data.verification.verified).toBe(false);
});

test.for([
  { entry: { path: "../x", content: "" }, reason: /malformed path/ },
  { entry: { path: "a/.git/config", content: "" }, reason: /malformed path/ },
  { entry: { path: "missing", sha: null }, reason: /BadObjectState/ },
  { entry: { path: "x", sha: "2".repeat(40) }, reason: /not a valid blob/ },
  { entry: { path: "x" }, reason: /either tree.sha or tree.content/ },
])("the tree entry $entry is refused", async ({ entry, reason }) => {
  const { app, tip } = await standIn();
  const said = await refusal(
    app.git.createTree({ ...at, base_tree: await tip(), tree: [{ mode: "100644", ...entry }] }),
  );
  expect(said).toMatch(/^422/);
  expect(said).toMatch(reason);
});

test("a branch only fast-forwards, while a custom ref moves freely, silently, and can be fetched", async () => {
  const { app, commit, tip, clone, events } = await standIn();
  const [left, right] = [await commit(app, await tip(), { a: "1" }), await commit(app, await tip(), { b: "2" })];
  await app.git.createRef({ ...at, ref: "refs/work/12/task", sha: left });
  await app.git.createRef({ ...at, ref: "refs/work/120/task", sha: left });
  await app.git.updateRef({ ...at, ref: "work/12/task", sha: right });
  expect(events()).toEqual([]);
  expect(await refusal(app.git.createRef({ ...at, ref: "refs/work/12/task", sha: left }))).toMatch(
    /422 Reference already exists/,
  );
  expect(await refusal(app.git.createRef({ ...at, ref: "refs/work/12", sha: left }))).toMatch(/^422/);
  expect(await refusal(app.git.createRef({ ...at, ref: "refs/heads/a..b", sha: left }))).toMatch(/not a valid ref/);
  const matching = await app.git.listMatchingRefs({ ...at, ref: "work/12/" });
  expect(matching.data.map(({ ref }) => ref)).toEqual(["refs/work/12/task"]);

  const { git } = await clone();
  await git("fetch", "origin", "refs/work/12/task");
  await git("fetch", "--depth=1", "origin", left);
  expect([await git("show", `${right}:b`), await git("show", `${left}:a`)]).toEqual(["2", "1"]);

  await app.git.createRef({ ...at, ref: "refs/heads/topic/1", sha: left });
  expect(await refusal(app.git.updateRef({ ...at, ref: "heads/topic/1", sha: right }))).toMatch(
    /422 Update is not a fast forward/,
  );
  await app.git.updateRef({ ...at, ref: "heads/topic/1", sha: right, force: true });
  expect((await app.repos.getBranch({ ...at, branch: "topic/1" })).data.commit.sha).toBe(right);
  await app.git.deleteRef({ ...at, ref: "heads/topic/1" });
  expect(await refusal(app.git.deleteRef({ ...at, ref: "heads/topic/1" }))).toMatch(/422 Reference does not exist/);
  expect((await app.repos.listBranches(at)).data.map(({ name }) => name)).toEqual(["main"]);
});

test("without the workflows permission, only a branch made before a workflow change can take older work", async () => {
  const { app, commit, tip, push } = await standIn({ repository: { files: { [WORKFLOW]: "old" } } });
  const start = await tip();
  await app.git.createRef({ ...at, ref: "refs/heads/early", sha: start });
  expect(await refusal(commit(app, start, { [WORKFLOW]: "mine" }))).toMatch(/^403/);
  const work = await commit(app, start, { "a.txt": "a" });
  await push("main", { [WORKFLOW]: "new" });

  expect(await refusal(app.git.createRef({ ...at, ref: "refs/heads/late", sha: work }))).toMatch(
    /403 .*ci.yml.*`workflows` permission/,
  );
  await app.git.updateRef({ ...at, ref: "heads/early", sha: work });
  expect(await tip("early")).toBe(work);
});

test("a file's SHA is a compare-and-swap", async () => {
  const { app, github } = await standIn();
  const put = (text, sha) =>
    app.repos.createOrUpdateFileContents({ ...at, path: "d/f.json", message: "m", content: base64(text), sha });
  const first = await put("1");
  expect([first.status, first.data.commit.verification.verified]).toEqual([201, true]);
  expect(await refusal(put("2"))).toMatch(/^422/);
  const race = await Promise.allSettled([put("2", first.data.content.sha), put("3", first.data.content.sha)]);
  expect(race.map((it) => it.value?.status ?? it.reason.status).sort((a, b) => a - b)).toEqual([200, 409]);
  expect(await refusal(put("4", first.data.content.sha))).toMatch(/^409/);

  const [{ sha }] = (await app.repos.getContent({ ...at, path: "d" })).data;
  await app.repos.deleteFile({ ...at, path: "d/f.json", message: "gone", sha });
  expect((await app.repos.getContent({ ...at, path: "" })).data.map(({ path }) => path)).toEqual(["README.md"]);
  const pushes = github.deliveries().map(({ payload }) => payload.commits[0]);
  expect(pushes).toMatchObject([{ added: ["d/f.json"] }, { modified: ["d/f.json"] }, { removed: ["d/f.json"] }]);
  expect((await app.repos.listCommits({ ...at, path: "d" })).data).toHaveLength(3);
});

test("a file over 1 MB comes only as raw content", async () => {
  const big = "x".repeat((1 << 20) + 1);
  const { app } = await standIn({ repository: { files: { big } } });
  expect((await app.repos.getContent({ ...at, path: "big" })).data).toMatchObject({ encoding: "none", content: "" });
  expect((await app.repos.getContent({ ...at, path: "big", mediaType: { format: "raw" } })).data === big).toBe(true);
});

test("a comparison starts at the merge base, pages its commits and stops at 300 files", async () => {
  const { app, commit, tip, push } = await standIn();
  const start = await tip();
  const many = Object.fromEntries(Array.from({ length: 301 }, (_, index) => [`many/${index}`, "x\n"]));
  const first = await commit(app, start, { "README.md": null, "docs.md": "one\ntwo\nthree\n" });
  const second = await commit(app, first, many);
  await push("main", { other: "1" });
  const { data, headers } = await app.repos.compareCommitsWithBasehead({
    ...at,
    basehead: `main...${second}`,
    per_page: 1,
  });
  expect(data).toMatchObject({
    status: "diverged",
    ahead_by: 2,
    behind_by: 1,
    merge_base_commit: { sha: start },
    commits: [{ sha: first }],
  });
  expect(headers.link).toContain('rel="next"');
  expect(data.files).toHaveLength(300);
  expect(data.files.slice(0, 2)).toMatchObject([
    { filename: "docs.md", previous_filename: "README.md", status: "renamed" },
    { filename: "many/0", additions: 1, patch: "@@ -0,0 +1 @@\n+x" },
  ]);
});
