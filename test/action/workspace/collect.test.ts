import { randomBytes } from "node:crypto";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plant } from "../sandbox/harness.ts";
import { AS_WRITER, contents, reasons, scriptedSetup, sh, startWorkspace } from "./harness.ts";

test("an agent that changes nothing gives the parent's tree", async () => {
  const { workspace, commit, origin } = await startWorkspace({ a: "a", "dir/b": "b" });
  const copy = await workspace.copy({ commit });
  sh(copy.tree, "touch a; cp dir/b c; mv c dir/b; mkdir empty");
  const collected = await workspace.collect(copy, { parent: commit, maxFiles: 0 });
  expect(collected).toEqual({ tree: sh(origin.dir, "git rev-parse HEAD^{tree}"), files: [], leftOut: [] });
});

test("a change that holds something other than small text files arrives exactly", async () => {
  const before = { "to-dir": "file", "to-file/a": "a", "to-link/b": "b", gone: "x", script: "run", same: "1234" };
  const { workspace, commit, origin } = await startWorkspace(before);
  const copy = await workspace.copy({ commit });
  const image = randomBytes(3_000_000);
  for (const dir of [copy.tree, origin.dir]) {
    sh(dir, "cp -p same old; printf 4321 > same; touch -r old same; rm -r old gone to-*; chmod +x script");
    sh(dir, "ln -s /nowhere/at/all dangling; ln -s to-dir to-link");
    plant(dir, { image, empty: "", crlf: "a\r\nb\n", "to-dir/inner": "inner", "to-file": "file" });
  }
  const collected = await workspace.collect(copy, { parent: commit });
  expect(collected.leftOut).toEqual([]);
  expect(collected.tree).toBe(sh(origin.dir, "git add -A; git write-tree"));
  expect(origin.rebuild(commit, collected.files)).toBe(collected.tree);
  expect(collected.files).toContainEqual({ path: "dangling", mode: "120000", content: btoa("/nowhere/at/all") });
});

test("unusual but legal paths work", async () => {
  const names = [
    "a b",
    `"q'`,
    "new\nline",
    "tab\t",
    "-rf",
    ":(top)x",
    ":!y",
    "*",
    "[a]",
    "back\\slash",
    "$(id)",
    "日本語🙂",
    "__proto__",
  ];
  const files = Object.fromEntries(names.flatMap((name) => [name, `${name}.d/${name}`]).map((path) => [path, path]));
  const { workspace, commit, origin } = await startWorkspace({ ".gitignore": "*.log" });
  const setup = scriptedSetup(":");
  const copy = (await workspace.copy({ commit, setup }))!;
  plant(copy.tree, { ...files, ":!z.log": "ignored" });
  const collected = await workspace.collect(copy, { parent: commit });
  expect(contents(collected)).toEqual(files);
  expect(origin.rebuild(commit, collected.files)).toBe(collected.tree);
  expect((await workspace.diff(commit, collected.tree)).paths.toSorted()).toEqual(Object.keys(files).toSorted());
  const again = (await workspace.copy({ commit, tree: collected.tree, setup }))!;
  expect(await workspace.collect(again, { parent: commit })).toEqual(collected);
  expect(sh(again.tree, "cat -- -rf.d/-rf")).toBe("-rf.d/-rf");
});

test("the work tree counts, whatever the agent committed", async () => {
  const { workspace, commit } = await startWorkspace({ a: "a" });
  const copy = await workspace.copy({ commit });
  sh(copy.tree, "printf 1 > committed; git add -A; git commit -qm mine; printf 2 > loose; rm -rf .git");
  expect(contents(await workspace.collect(copy, { parent: commit }))).toEqual({ committed: "1", loose: "2" });
});

test("ignored and excluded files stay out, and a tracked file stays tracked", async () => {
  const { workspace, commit } = await startWorkspace({
    ".gitignore": "*.log\nbuild/\n",
    "build/kept": "old",
    "old.log": "old",
  });
  const copy = await workspace.copy({ commit });
  const wanted = {
    "build/kept": "new",
    "old.log": "new",
    "a/b/.gitignore": "!wanted.log\n/c",
    "a/b/wanted.log": "x",
    "a/build": "a file",
  };
  plant(copy.tree, {
    ...wanted,
    "build/new": "x",
    "a/new.log": "x",
    "a/b/c/d": "x",
    "a/b/build/e": "x",
    ".cli/state": "x",
  });
  const collected = await workspace.collect(copy, { parent: commit, excludes: [".cli/"] });
  expect([contents(collected), collected.leftOut]).toEqual([wanted, []]);
});

test("a nested repository arrives as plain files, and a submodule stays as it is", async () => {
  const nested = (dir: string) =>
    `git init -q ${dir}; printf x > ${dir}/file; git -C ${dir} add .; git -C ${dir} ${AS_WRITER} commit -qm x`;
  const { workspace, commit, origin } = await startWorkspace(
    { a: "a" },
    ["lib", "gone", "vendor/lib"].map(nested).join(";"),
  );
  const copy = await workspace.copy({ commit });
  sh(copy.tree, `${nested("new")}; printf x > lib/edit; rm -r gone vendor; printf x > vendor`);
  const collected = await workspace.collect(copy, { parent: commit });
  expect(contents(collected)).toEqual({ "new/file": "x" });
  expect(reasons(collected)).toEqual({
    "lib/edit": "it belongs to a submodule",
    vendor: expect.stringContaining("has to stay"),
  });
  expect(origin.rebuild(commit, collected.files)).toBe(collected.tree);
});

test("what is over a limit is left out unread, and the rest is kept", async () => {
  const { workspace, commit, origin } = await startWorkspace({ edited: "a", grown: "a", gone: "a" });
  const copy = await workspace.copy({ commit });
  plant(copy.tree, { edited: "12345", small: "1", medium: "1234", "deep/er/file": "1" });
  sh(copy.tree, "rm gone");
  truncateSync(join(copy.tree, "grown"), 2 ** 40);
  const collect = (limits: object) => workspace.collect(copy, { parent: commit, ...limits });

  const byBytes = await collect({ maxTotalBytes: 8 });
  expect(contents(byBytes)).toEqual({ edited: "12345", gone: null, small: "1", "deep/er/file": "1" });
  expect(reasons(byBytes)).toEqual({
    grown: `it has ${2 ** 40} bytes, and a file may have ${25 * 2 ** 20}`,
    medium: "a change may have 8 bytes in all",
  });
  expect(origin.rebuild(commit, byBytes.files)).toBe(byBytes.tree);

  const byCount = await collect({ maxFiles: 3 });
  expect(contents(byCount)).toEqual({ edited: "12345", gone: null, small: "1" });
  expect(reasons(byCount)["deep/er/file"]).toBe("a change may have 3 files");
});

test.runIf(process.platform === "linux")("what git or GitHub cannot hold is left out with the reason", async () => {
  const { workspace, commit } = await startWorkspace({ a: "a" }, String.raw`printf x > "$(printf 'old\377')"`);
  const copy = await workspace.copy({ commit });
  sh(
    copy.tree,
    String.raw`printf x > "$(printf 'new\377')"; mkfifo .gitignore; mkdir .GIT; printf x > .GIT/config; printf x > fine`,
  );
  plant(copy.tree, { [`${"d".repeat(250)}/`.repeat(5) + "file"]: "x" });
  const collected = await workspace.collect(copy, { parent: commit });
  expect(contents(collected)).toEqual({ fine: "x" });
  expect(Object.values(reasons(collected))).toEqual([
    "git does not allow its name",
    "it is not a file or a symbolic link",
    "its path is longer than 1024 bytes",
    "its name is not UTF-8",
  ]);
});

test.skipIf(process.getuid?.() === 0)("an unreadable directory is reported, not taken for a deletion", async () => {
  const { workspace, commit } = await startWorkspace({ "locked/a": "a" });
  const copy = await workspace.copy({ commit });
  sh(copy.tree, "chmod 0 locked");
  expect(await workspace.collect(copy, { parent: commit })).toMatchObject({
    files: [],
    leftOut: [{ path: "locked", reason: "it could not be read (EACCES)" }],
  });
  await copy.dispose();
});

test("work resumed from a checkpoint is collected against the first parent", async () => {
  const { workspace, commit, origin } = await startWorkspace({ a: "a", b: "b", c: "c" });
  const checkpoint = origin.commit({ a: "first", c: "first", added: "first", dropped: "first" }, "rm b");
  const copy = await workspace.copy({ commit: checkpoint });
  sh(copy.tree, "rm dropped; printf c > c; printf second > d");
  const collected = await workspace.collect(copy, { parent: commit });
  expect(contents(collected)).toEqual({ a: "first", added: "first", b: null, d: "second" });
});
