import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { canReuse } from "../../../action/workspace/reuse.ts";
import type { Copy } from "../../../action/workspace/index.ts";
import { noSandbox, startSandbox } from "../sandbox/harness.ts";
import { contents, scriptedSetup, sh, startWorkspace } from "./harness.ts";

const FILES = { ".gitignore": "deps\n", kept: "kept", "a/x": "1", "b/x": "2", "a/in/y": "3" };
const INSTALL =
  "mkdir -p deps/p deps/q; echo p > deps/p/i; echo q > deps/q/i; ln deps/p/i deps/hard; ln -s p deps/soft; echo rc > ../home/rc";
/** What an agent might do. Several hide from a look at names, sizes and modification times. */
const EDITS = [
  "cp -p a/x t; printf 9 1<> a/x; touch -r t a/x; rm t",
  "cp -p deps/q/i t; printf z 1<> deps/q/i; touch -r t deps/q/i; rm t",
  "mv a t; mv b a; mv t b",
  "mv deps/p t; mv deps/q deps/p; mv t deps/q",
  "echo more >> deps/hard",
  "rm -r a; mkdir -p a/in; echo new > a/in/y",
  "mv a/in b/in",
  "rm -r deps",
  "rm -r b; ln -s a b",
  "chmod 700 a deps; chmod +x b/x",
  "mkdir -p deps/p/n/e/w empty; mkfifo a/pipe; printf x > \"$(printf 'a/\\377 \\n.')\"",
  "echo rigged >> ../home/rc; mkdir ../home/.config",
  "git config alias.rigged status; echo exit > .git/hooks/pre-commit",
];

const stateOf = ({ tree }: Copy) =>
  sh(
    tree,
    "cd ..; find tree home -printf '%y %m %p %l\\n' | sort; find tree home -type f ! -name index | sort | xargs cat",
  );

test.each([
  ["with", INSTALL],
  ["without", ""],
])("%s setup, nothing that one assignment does reaches the next", async (_, install) => {
  const { workspace, commit, origin } = await startWorkspace(FILES);
  const next = origin.commit({ "b/x": "next", "c/new": "4" }, "rm -r a/in");
  const setup = { ...scriptedSetup(install), commands: install ? ["install"] : [] };
  const copyOf = async (at: string) => (await workspace.copy({ commit: at, setup }))!;
  const fresh = { [commit]: await copyOf(commit), [next]: await copyOf(next) };
  let copy = await copyOf(commit);
  const inode = statSync(join(copy.tree, "kept")).ino;

  const steps = fc.tuple(fc.shuffledSubarray(EDITS, { minLength: 1 }), fc.constantFrom(commit, next));
  const property = fc.asyncProperty(steps, async ([edits, at]) => {
    sh(copy.tree, `set +e; ${edits.join("\n")}; :`);
    await copy.dispose();
    copy = await copyOf(at);
    expect(stateOf(copy)).toBe(stateOf(fresh[at]!));
  });
  await fc.assert(property, {
    numRuns: EDITS.length + 5,
    examples: EDITS.map((edit) => [[[edit], commit]] as never),
    endOnFailure: true,
  });
  expect(await workspace.collect(copy, { parent: sh(copy.tree, "git rev-parse HEAD") })).toMatchObject({ files: [] });
  expect(statSync(join(copy.tree, "kept")).ino === inode || !canReuse(tmpdir())).toBe(true);
});

test("directories that change places are a change, though no file in them was written", async () => {
  const { workspace, commit } = await startWorkspace(FILES);
  const copy = await workspace.copy({ commit });
  sh(copy.tree, "mv a t; mv b a; mv t b");
  const change = contents(await workspace.collect(copy, { parent: commit }));
  expect(change).toEqual({ "a/x": "2", "b/x": "1", "a/in/y": null, "b/in/y": "3" });
});

test.skipIf(noSandbox)("the sandbox refuses the calls that write a file and leave its change time", async () => {
  const { sh: run } = await startSandbox();
  // With no argument, they could do nothing even if they were let through.
  const script = `open F, ">", "own"; for (0xc028660f, 0xc0c0586d, 0x5401) { ioctl F, $_, 0; print $!{EPERM} ? "refused " : "passed " }`;
  expect((await run(`perl -e '${script}'`)).stdout).toBe("refused refused passed ");
});
