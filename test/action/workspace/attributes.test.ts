import { createHash } from "node:crypto";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { openWorkspace } from "../../../action/workspace/index.ts";
import { scratch } from "../sandbox/harness.ts";
import { contents, createOrigin, reasons, scriptedSetup, sh, startWorkspace } from "./harness.ts";

test("line ends are checked out and stored as git itself would", async () => {
  const { workspace, origin } = await startWorkspace({ "legacy.txt": "a\r\n" });
  const commit = origin.commit({
    ".gitattributes": "* text=auto\n*.bat text eol=crlf\n",
    "run.bat": "a\n",
    "same.bat": "a\n",
  });
  const copy = await workspace.copy({ commit });
  expect(sh(copy.tree, "git status --short; tr '\\r\\n' RN < run.bat")).toBe("aRN");
  const edits =
    "for f in run.bat legacy.txt new.txt; do printf 'b\\r\\n' >> $f; done; printf '\\0\\r\\n' > image; touch same.bat";
  sh(copy.tree, edits);
  const collected = await workspace.collect(copy, { parent: commit });
  expect(contents(collected)).toEqual({
    "run.bat": "a\nb\n",
    "legacy.txt": "a\r\nb\r\n",
    "new.txt": "b\n",
    image: "\0\r\n",
  });
  expect(collected.tree).toBe(sh(origin.dir, `${edits}; git add -A; git write-tree`));
});

test("LFS pointers stay pointers, also when setup pulls their content, and no new content is committed in their place", async () => {
  const pointer = (text: string) =>
    `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash("sha256").update(text).digest("hex")}\nsize ${text.length}\n`;
  const { workspace, commit } = await startWorkspace({
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    ...Object.fromEntries(["kept", "moved", "edited"].map((name) => [`${name}.bin`, pointer(name)])),
    "early.bin": "from before LFS",
  });
  const setup = scriptedSetup("grep -q oid kept.bin; for name in kept moved edited; do printf $name > $name.bin; done");
  const copy = (await workspace.copy({ commit, setup }))!;
  sh(copy.tree, "touch kept.bin; mv moved.bin there.bin; echo x | tee edited.bin new.bin early.bin");
  const collected = await workspace.collect(copy, { parent: commit });
  expect(contents(collected)).toEqual({ "moved.bin": null, "there.bin": pointer("moved"), "early.bin": "x\n" });
  expect(reasons(collected)).toEqual({
    "edited.bin": expect.stringContaining("Git LFS"),
    "new.bin": expect.any(String),
  });
});

test("submodules of the same host are checked out, others are named, and a change moves neither", async () => {
  const [app, library, inner] = [createOrigin(), createOrigin(), createOrigin()];
  const link = (path: string, url: string, id: string) =>
    `git config -f .gitmodules submodule.${path}.path ${path}; git config -f .gitmodules submodule.${path}.url ${url}
     mkdir -p ${path}; git update-index --add --cacheinfo 160000,${id},${path}`;
  const innerId = inner.commit({ deep: "deep\n" });
  const libraryId = library.commit({ code: "code\n" }, link("inner", relative(library.dir, inner.dir), innerId));
  const commit = app.commit(
    { a: "a" },
    `${link("vendor/lib", relative(app.dir, library.dir), libraryId)}; ${link("far", "git@example.invalid:far/away.git", "1".repeat(40))}`,
  );
  const said: string[] = [];
  const workspace = await openWorkspace({
    dir: scratch(),
    cloneUrl: `file://${app.dir}`,
    token: () => "",
    log: (line) => said.push(line),
  });
  const copy = await workspace.copy({ commit });
  expect(
    sh(
      copy.tree,
      "git submodule -q update --init vendor/lib; git status --short; cat vendor/lib/code vendor/lib/inner/deep",
    ),
  ).toBe("code\ndeep");
  expect(said).toEqual([expect.stringContaining('"far" is left empty: it is on another host')]);

  sh(copy.tree, "echo b > a; echo edited > vendor/lib/code; rm -r vendor/lib/inner");
  const collected = await workspace.collect(copy, { parent: commit });
  expect([contents(collected), reasons(collected)]).toEqual([
    { a: "b\n" },
    { "vendor/lib/code": "it belongs to a submodule" },
  ]);
});
