import { expect, test } from "vitest";
import { contents, sh, startWorkspace } from "./harness.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n";
const FILES = { "a.txt": LINES, "logo.png": "\0base", "lib/x": "x\n", "lib/y": "y\n" };

/** Each side is a script that edits the same parent. The hub must get the merged tree from `onto` and the files. */
async function merge(quest: string, task: string, files = {}) {
  const { origin, commit: parent, workspace } = await startWorkspace({ ...FILES, ...files });
  const onto = origin.commit({}, quest);
  const commit = origin.commit({}, `git checkout -q -b task ${parent}; ${task}`);
  const merged = await workspace.merge({ parent, commit, onto });
  expect(origin.rebuild(onto, merged.files)).toBe(merged.tree);
  return { conflicts: merged.conflicts, files: contents(merged), raw: merged.files };
}

test("edits to one file combine across a rename and a change of mode", async () => {
  const merged = await merge(
    "git mv a.txt 'b é.txt'; sed -i s/1/one/ b*",
    "sed -i s/8/eight/ a.txt; chmod +x a.txt; rm lib/x",
  );
  expect(merged.conflicts).toEqual([]);
  expect(merged.files).toEqual({ "lib/x": null, "b é.txt": "one\n2\n3\n4\n5\n6\n7\neight\n" });
  expect(merged.raw[1].mode).toBe("100755");
});

test("only the change is applied, whatever history lies between the two", async () => {
  const { origin, commit: root, workspace } = await startWorkspace(FILES);
  const parent = origin.commit({ dropped: "no\n" });
  const commit = origin.commit({ wanted: "yes\n" });
  expect(contents(await workspace.merge({ parent, commit, onto: root }))).toEqual({ wanted: "yes\n" });
  const tree = sh(origin.dir, "git rev-parse HEAD^{tree}");
  expect(await workspace.merge({ parent, commit, onto: commit })).toEqual({ tree, files: [], conflicts: [] });
});

const marked = (quest: string, task: string) => `<<<<<<< quest-head\n${quest}\n=======\n${task}\n>>>>>>> this-task\n`;

test("the same line gets labelled markers, unless the repository asks for both sides", async () => {
  const attributes = { ".gitattributes": "* merge=ours conflict-marker-size=20\nlib/x merge=union\n" };
  expect(
    await merge("sed -i s/1/q/ a.txt; echo q >> lib/x", "sed -i s/1/t/ a.txt; echo t >> lib/x", attributes),
  ).toMatchObject({
    conflicts: ["a.txt"],
    files: { "a.txt": marked("q", "t") + LINES.slice(2), "lib/x": "x\nq\nt\n" },
  });
});

test.each([
  ["both add a file", "echo q > n", "echo t > n", ["n"], { n: marked("q", "t") }],
  ["the quest deletes what the task edits", "rm lib/x", "echo t > lib/x", ["lib/x"], { "lib/x": "t\n" }],
  ["the task deletes what the quest edits", "echo q > lib/x", "rm lib/x", ["lib/x"], {}],
  ["both rename a file", "mv a.txt q", "mv a.txt t", ["a.txt", "q", "t"], { t: LINES }],
  [
    "both edit a binary file",
    "echo q >> logo.png",
    "echo t >> logo.png",
    ["logo.png", "logo.png~this-task"],
    { "logo.png~this-task": "\0baset\n" },
  ],
  ["both add a link", "ln -s q n", "ln -s t n", ["n", "n~this-task"], { "n~this-task": "t" }],
  ["they differ on a mode", "echo n > n", "echo n > n; chmod +x n", ["n"], {}],
  [
    "a file meets a folder",
    "echo q > n",
    "mkdir n; echo t > n/t",
    ["n~quest-head"],
    { n: null, "n/t": "t\n", "n~quest-head": "q\n" },
  ],
  ["a file is added to a folder that moved", "mv lib src", "echo t > lib/z", ["src/z"], { "src/z": "t\n" }],
  [
    "a file is added to a folder that split",
    "mkdir p q; mv lib/x p; mv lib/y q; rmdir lib",
    "echo t > lib/z",
    ["lib"],
    { "lib/z": "t\n" },
  ],
])("when %s, the conflict is named and both sides are kept", async (_name, quest, task, conflicts, files) => {
  const merged = await merge(quest, task);
  expect([merged.conflicts, merged.files]).toEqual([conflicts, files]);
});
