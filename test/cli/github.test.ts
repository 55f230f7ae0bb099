import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect, connectOptionally } from "../../cli/github.ts";

let dir: string;

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), "questline-test-"));
  await execa("git", ["init", dir]);
  // As the real one does, it prefers the environment's token, whatever the host.
  const gh = `#!/bin/sh\n[ "$4" = signed-in.example ] && kept=from-gh\necho "\${GH_ENTERPRISE_TOKEN:-$kept}"\n`;
  await writeFile(join(dir, "gh"), gh, { mode: 0o755 });
});
afterAll(() => rm(dir, { recursive: true, force: true }));

async function clone(origin: string, env: NodeJS.ProcessEnv = {}) {
  await execa("git", ["-C", dir, "config", "remote.origin.url", origin]);
  return { dir, env: { PATH: dir, GH_TOKEN: "cloud", GH_ENTERPRISE_TOKEN: "server", ...env } };
}

test.each([
  ["https://me:pw@GitHub.com/acme/app.js.git/", {}, "https://api.github.com", "cloud"],
  ["git@github.com:acme/app.js.git", { GH_TOKEN: " ", GITHUB_TOKEN: "second\r" }, "https://api.github.com", "second"],
  ["ssh://git@ssh.github.com:443/acme/app.js", {}, "https://api.github.com", "cloud"],
  ["acme@acme.ghe.com:acme/app.js.git", {}, "https://api.acme.ghe.com", "cloud"],
  ["https://signed-in.example/acme/app.js", {}, "https://signed-in.example/api/v3", "from-gh"],
  ["https://git.example/acme/app.js", { GH_HOST: "git.example" }, "https://git.example/api/v3", "server"],
  [
    "git@git.example:acme/app.js",
    { GITHUB_API_URL: "https://x.example/api/v3/" },
    "https://x.example/api/v3",
    "server",
  ],
  ["https://github.com.example/acme/app.js", {}, "https://github.com.example/api/v3", undefined],
])("a clone of %s with %j uses %s and the token %s", async (origin, env, apiUrl, token) => {
  expect(await connectOptionally(await clone(origin, env))).toMatchObject({ fullName: "acme/app.js", apiUrl, token });
});

test.each([
  ["/some/folder", undefined, /no remote `origin`.*--repo owner\/name/],
  ["https://github.com/acme/app", "acme", /--repo acme: give the repository as owner\/name/],
  ["https://git.example/acme/app", undefined, /needs a GitHub token.*--hostname git\.example/],
  ["http://git.example/acme/app", undefined, /not encrypted/],
])("a clone of %s with --repo %s is told what to do", async (origin, repo, message) => {
  await expect(connect({ ...(await clone(origin)), repo })).rejects.toThrow(message);
});
