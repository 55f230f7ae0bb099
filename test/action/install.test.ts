import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { providePackage } from "../../action/install.ts";
import { temporaryDirectory } from "../agents/worker-rig.ts";

const pinned = { name: "made-up-cli", version: "1.2.3", program: "made-up-cli" };
const INSTALL = `mkdir -p node_modules/.bin; cd node_modules/.bin; printf '#!/bin/sh\\necho 1.2.3' > made-up-cli; chmod +x *`;

/** A runner whose npm is a script, so that no registry is asked. */
function runner({ onPath, npm = INSTALL }) {
  const dir = temporaryDirectory();
  const program = (name, script) => writeFileSync(join(dir, "path", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  mkdirSync(join(dir, "path"));
  program("npm", `env > ${dir}/npm-env; ${npm}`);
  if (onPath) program(pinned.program, `echo '${onPath} (Made Up)'`);
  const env = {
    PATH: `${dir}/path:/usr/bin:/bin`,
    ANTHROPIC_API_KEY: "secret",
    ACTIONS_RUNTIME_TOKEN: "secret",
    INPUT_TOKEN: "secret",
  };
  return { dir, provide: () => providePackage(pinned, { toolCache: join(dir, "cache"), env, log: () => {} }) };
}

test("the pinned version on PATH is used as it is", async () => {
  const { dir, provide } = runner({ onPath: "1.2.3" });
  expect((await provide()).program).toMatch(/path\/made-up-cli$/);
  expect(existsSync(join(dir, "npm-env"))).toBe(false);
});

test("another version is passed over, and two jobs at once share one install that saw no secret", async () => {
  const { dir, provide } = runner({ onPath: "1.2.30" });
  const [first, second] = await Promise.all([provide(), provide()]);
  expect(first.program).toContain("/cache/");
  expect(second).toEqual(first);
  expect(readdirSync(join(first.root, ".."))).toEqual([process.arch]);
  expect(readFileSync(join(dir, "npm-env"), "utf8")).not.toContain("secret");
});

test.each(["echo registry down >&2; exit 1", "exit 0"])(
  "an install that ends with `%s` leaves nothing",
  async (npm) => {
    const { dir, provide } = runner({ npm });
    await expect(provide()).rejects.toThrow("Could not install made-up-cli@1.2.3");
    expect(readdirSync(join(dir, "cache/questline-npm-made-up-cli/1.2.3"))).toEqual([]);
  },
);
