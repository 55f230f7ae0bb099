import * as fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { pathMatcher } from "../../core/paths.ts";
import { CONFIG, load } from "../agents/loader/sources.ts";

test("a glob matches what another implementation says, and all inside a folder that it matches", async () => {
  const joined = (parts: string[], by: string) =>
    fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 }).map((chosen) => chosen.join(by));
  const globs = joined(["a", "b*", "*.ts", "*a*", "?", "**", "[a-b]", "[^a]b", "{a,b/a}", "a.{ts,js}", ".a"], "/");
  const paths = joined(["a", "b", "bb", "ab", "a.ts", "b.js", ".a"], "/");
  const same = fc.property(globs, paths, (glob, path) => {
    fc.pre(!glob.endsWith("**"));
    const names = path.split("/");
    const folders = names.map((_, index) => names.slice(0, index + 1).join("/"));
    expect(pathMatcher([glob])(path)).toBe(folders.some((each) => picomatch.isMatch(each, glob, { dot: true })));
  });
  await fc.assert(same, { seed: 1, numRuns: 2_000 });
});

test.each([
  ["app/(auth)/**", "app/(auth)/login.ts"],
  ["app/[...slug]/*.tsx", "app/[...slug]/page.tsx"],
  ["./src/", "src/a\nb.ts"],
  ["**.js", "a/b.js"],
  ["v{1..3}", "v2/a"],
  ["[!a]", "b"],
  [String.raw`a\*`, "a*"],
])("%s matches %j", (glob, path) => {
  expect([path, `a${path}x`].map(pathMatcher([glob]))).toEqual([true, false]);
});

test("a glob that would take a regular expression years is answered", () => {
  expect(pathMatcher([`${"*a".repeat(100)}b`])("a".repeat(4_000))).toBe(false);
});

test.each([
  ["src/!(test)/**", /must use only `\*`/],
  ["{a,b}".repeat(6), /more than 32 globs; split it/],
])("a config that protects %s is told that it would protect nothing", async (glob, advice) => {
  expect((await load({ [CONFIG]: JSON.stringify({ protected_paths: [glob] }) })).said).toEqual([
    expect.stringMatching(advice),
  ]);
});
