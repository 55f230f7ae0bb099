import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Copy } from "../../../action/workspace/index.ts";
import { noSandbox, plant, scratch, startSandbox } from "../sandbox/harness.ts";
import { contents, startWorkspace } from "./harness.ts";

for (const enabled of [true, false]) {
  test.skipIf(enabled && noSandbox)(`git and setup's absolute paths work in a copy (sandbox: ${enabled})`, async () => {
    const { workspace, commit } = await startWorkspace({ ".gitignore": "venv", a: "old\n" });
    const { sh } = await startSandbox({ enabled });
    const install = 'echo "echo tool" > ~/tool; echo "sh $HOME/tool; cat $(pwd -P)/a" > venv';
    const setup = { commands: [install], run: async (copy: Copy) => (await sh(install, { copy })).exitCode === 0 };
    const copy = (await workspace.copy({ commit, setup }))!;
    const work = "echo new > a; sh venv; git status -s; git diff --stat=20; git commit -qam mine; git log --format=%s";
    expect(await sh(work, { copy })).toMatchObject({
      stderr: "",
      stdout: expect.stringMatching(/^tool\nnew\n M a\n a \| 2.*mine\nchange$/s),
    });
    expect(contents(await workspace.collect(copy, { parent: commit }))).toEqual({ a: "new\n" });
  });
}

describe.skipIf(noSandbox)("with an agent in the sandbox", () => {
  test("an agent that writes a git hook or config runs nothing outside the sandbox", async () => {
    const { workspace, commit } = await startWorkspace({ a: "a" });
    const { sh } = await startSandbox();
    const outside = scratch();
    const trap = `
      printf '#!/bin/sh\\ntouch ${outside}/ran\\n' > trap; chmod +x trap; git init -q nested; echo x > nested/x
      echo '* filter=trap diff=trap' > .gitattributes
      for repo in . nested; do
        for hook in post-checkout post-index-change reference-transaction; do cp trap $repo/.git/hooks/$hook; done
        for key in core.fsmonitor filter.trap.clean filter.trap.smudge diff.trap.textconv diff.external; do
          git -C $repo config $key "touch ${outside}/ran"
        done
      done`;
    const setup = { commands: [trap], run: async (copy: Copy) => (await sh(trap, { copy })).exitCode === 0 };
    const copy = (await workspace.copy({ commit, setup }))!;
    expect((await sh(`${trap}; echo b > a; echo y > nested/y; test ! -w ${copy.objects}`, { copy })).exitCode).toBe(0);
    const { tree } = await workspace.collect(copy, { parent: commit });
    await workspace.copy({ commit, tree, setup });
    expect((await workspace.diff(commit, tree)).paths).toEqual(["a", "nested/y"]);
    expect(readdirSync(outside)).toEqual([]);
  });

  test("a checkpoint taken while the agent swaps directories and files for links holds nothing from outside", async () => {
    const outside = scratch();
    plant(outside, { file: "planted", "planted-name": "x" });
    const { workspace, commit } = await startWorkspace({ "dir/file": "tracked" });
    const { node } = await startSandbox();
    const copy = await workspace.copy({ commit });
    const stop = new AbortController();
    const started = Promise.withResolvers<void>();
    const agent = node(
      `import { renameSync, symlinkSync, writeFileSync } from "node:fs";
      for (const file of ["dir/file", "file"]) writeFileSync(file, "agent's");
      symlinkSync("${outside}", "dir.link");
      symlinkSync("${outside}/file", "file.link");
      console.log("swapping");
      for (;;) for (const name of ["dir", "file"]) {
        renameSync(name, "spare");
        renameSync(name + ".link", name);
        renameSync("spare", name + ".link");
      }`,
      { copy, signal: stop.signal, onLine: () => started.resolve() },
    );
    await started.promise;
    const checkpoints = [];
    for (let n = 0; n < 25; n++) checkpoints.push(contents(await workspace.collect(copy, { parent: commit })));
    stop.abort();
    expect((await agent).cancelled).toBe(true);
    expect(JSON.stringify(checkpoints)).not.toContain("planted");
  });
});
