import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setupKey } from "../../../action/workspace/manifests.ts";
import { plant, scratch } from "../sandbox/harness.ts";
import { contents, scriptedSetup, sh, startWorkspace } from "./harness.ts";

test("a checkout is a plain directory, made once", async () => {
  const { workspace, commit } = await startWorkspace({ ".gitattributes": "* export-ignore", a: "a" });
  const [first, second] = await Promise.all([workspace.checkout(commit), workspace.checkout(commit)]);
  expect([readdirSync(first), second]).toEqual([[".gitattributes", "a"], first]);
  await workspace.close();
  expect(existsSync(first)).toBe(false);
});

test("setup runs once, and each copy is moved to its commit", async () => {
  const { workspace, commit, origin } = await startWorkspace({
    ".gitignore": "deps",
    a: "1",
    "old/b": "b",
    swap: "file",
  });
  const next = origin.commit({ a: "2", run: "#!/bin/sh\n" }, "rm -r old swap; mkdir swap; ln -s ../a swap/link");
  const setup = scriptedSetup("echo installed > deps; echo cached > ../home/cache");
  const [, copy] = await Promise.all([workspace.copy({ commit, setup }), workspace.copy({ commit: next, setup })]);
  expect(setup.runs).toBe(1);
  expect(sh(copy!.tree, "./run; ls; cat deps ../home/cache swap/link")).toBe(
    "a\ndeps\nrun\nswap\ninstalled\ncached\n2",
  );
  expect(sh(copy!.tree, "git status --short; git rev-parse HEAD")).toBe(next);
  expect((await workspace.collect(copy!, { parent: next })).files).toEqual([]);
  expect(sh((await workspace.copy({ commit })).tree, "ls . ../home")).not.toMatch(/deps|cache/);
});

test("setup runs again when the commands, a script they name or a manifest at any depth differ", async () => {
  const { workspace, commit, origin } = await startWorkspace({ "api/go.mod": "1", "tools/prepare": ":" });
  const setup = scriptedSetup(":");
  const runsAfter = async (at: string, commands = ["sh ./tools/prepare"]) => {
    await workspace.copy({ commit: at, setup: { ...setup, commands } });
    return setup.runs;
  };
  expect(await runsAfter(commit)).toBe(1);
  expect(await runsAfter(origin.commit({ "api/main.go": "code" }))).toBe(1);
  expect(await runsAfter(origin.commit({ "api/go.mod": "2" }))).toBe(2);
  expect(await runsAfter(commit)).toBe(2);
  expect(await runsAfter(origin.commit({ "a/b/requirements-dev.txt": "x" }))).toBe(3);
  expect(await runsAfter(origin.commit({ "tools/prepare": "true" }))).toBe(4);
  expect(await runsAfter(commit, ["other"])).toBe(5);
});

test.each([
  ["cd api && ./prepare.sh", "api/prepare.sh", "web/prepare.sh"],
  ["cd api\ncd tools\nsh ../prepare.sh", "api/prepare.sh", "api/tools/prepare.sh"],
  ['sh "$PWD/tools/prepare.sh"', "tools/prepare.sh", "prepare.sh"],
  ["make -C api deps", "api/Makefile", "web/Makefile"],
])("the setup %j depends on %s and not on %s", (command, used, other) => {
  const keyWith = (path: string, id: string) => setupKey([command], new Map([[path, { mode: "100644", id }]]));
  expect([used, other].map((path) => keyWith(path, "1") === keyWith(path, "2"))).toEqual([false, true]);
});

test("a failed setup gives no copy and is not remembered", async () => {
  const { workspace, commit } = await startWorkspace({ a: "a" });
  const setup = scriptedSetup(":");
  expect(await workspace.copy({ commit, setup: { ...setup, run: async () => false } })).toBeUndefined();
  expect(await workspace.copy({ commit, setup })).toBeDefined();
  expect(setup.runs).toBe(1);
});

test("verify gets the clean snapshot and exactly the submitted files", async () => {
  const { workspace, commit } = await startWorkspace({ ".gitignore": "deps", a: "old", b: "b" });
  const setup = scriptedSetup("printf clean > deps; printf clean > ../home/rc");
  const copy = (await workspace.copy({ commit, setup }))!;
  sh(
    copy.tree,
    "printf new > a; rm b; printf rigged >> deps; printf rigged >> ../home/rc; git config alias.rigged status",
  );
  const { tree } = await workspace.collect(copy, { parent: commit });
  await copy.dispose();
  await expect(workspace.collect(copy, { parent: commit })).rejects.toThrow("was disposed of");

  const verify = (await workspace.copy({ commit, tree, setup }))!;
  expect(sh(verify.tree, "git status --short; cat a deps ../home/rc")).toBe("M  a\nD  b\nnewcleanclean");
  expect(readFileSync(join(verify.tree, ".git/config"), "utf8")).not.toContain("rigged");
  expect(setup.runs).toBe(1);
});

test("what setup made, changed or removed is not the agent's change until the agent changes it", async () => {
  const { workspace, commit } = await startWorkspace({
    ".gitignore": "cache",
    lock: "old",
    removed: "x",
    notes: "old",
  });
  const install = "mkdir -p modules; printf dep > modules/dep; printf rewritten > lock";
  const setup = scriptedSetup(
    `${install}; mkdir cache; printf x > cache/x; rm removed; printf setup > notes; mkfifo pipe`,
  );
  const copy = (await workspace.copy({ commit, setup }))!;
  sh(copy.tree, `rm -r modules; ${install}; printf +agent >> notes; rm .gitignore; printf y > cache/y`);
  const collected = await workspace.collect(copy, { parent: commit });
  expect([contents(collected), collected.leftOut]).toEqual([
    { ".gitignore": null, "cache/y": "y", notes: "setup+agent" },
    [],
  ]);
});

test("links, FIFOs and locked directories that setup leaves never lead the worker out of the tree", async () => {
  const outside = scratch();
  plant(outside, { changed: "outside", removed: "outside" });
  const { workspace, commit, origin } = await startWorkspace({
    "a/changed": "1",
    "b/removed": "1",
    file: "1",
    dangling: "1",
    "c/x": "1",
  });
  const next = origin.commit(
    { "a/changed": "2", "a/added": "2", file: "2", dangling: "2", "c/x": "2" },
    "rm b/removed",
  );
  const setup = scriptedSetup(`
    rm -rf a b file dangling .git c/x; for name in a b .git ../home/link; do ln -s ${outside} $name; done
    ln -s ${outside}/changed file; ln -s ${outside}/new dangling; mkfifo .gitattributes .gitignore c/x
    mkdir -p locked/inner; chmod 0 locked/inner locked c`);
  await workspace.copy({ commit, setup });
  const copy = (await workspace.copy({ commit: next, setup }))!;
  expect(sh(copy.tree, "cat a/changed a/added file dangling c/x")).toBe("22222");
  expect(await workspace.collect(copy, { parent: next })).toMatchObject({ files: [], leftOut: [] });
  sh(copy.tree, "chmod 0 a");
  await copy.dispose();
  await workspace.close();
  expect(sh(outside, "ls -A; cat changed removed")).toBe("changed\nremoved\noutsideoutside");
});

test("a change's attributes cannot hide its text from the diff", async () => {
  const { workspace, commit, origin } = await startWorkspace({ ".gitattributes": "old.js -diff", "old.js": "fine\n" });
  const head = origin.commit({
    ".gitattributes": "* binary\n",
    "old.js": "edited()\n",
    "néw.js": "added()\n",
    logo: "\0\x01",
  });
  const diff = await workspace.diff(commit, head);
  const text = readFileSync(diff.file);
  expect(text.toString()).toMatch(/\+added\(\).*\+edited\(\)/s);
  expect(diff).toMatchObject({
    bytes: text.length,
    paths: [".gitattributes", "logo", "néw.js", "old.js"],
    binaryPaths: ["logo"],
  });
});
