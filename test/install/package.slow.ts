// The last commit, installed as users do: with the machine's own Node and npm, far from this checkout's node_modules.
import { readdir, readFile } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { PROJECTS } from "../cli/projects.ts";
import { folder } from "../support/folder.ts";

const PATH = process.env.PATH!.split(delimiter).filter((entry) => !entry.includes("node_modules"));
const IDENTITY = ["AUTHOR", "COMMITTER"].flatMap((who) =>
  ["NAME", "EMAIL"].map((part) => [`GIT_${who}_${part}`, "ci"]),
);
const env = { PATH: PATH.join(delimiter), npm_config_audit: "false", ...Object.fromEntries(IDENTITY) };
const within = (cwd: string) => execa({ cwd, env });

async function clone() {
  const dir = await folder();
  await execa`git clone --quiet . ${dir}`;
  return dir;
}

async function expectToWork(command: string) {
  const project = await folder(PROJECTS.npm);
  // The command itself needs Node 22 or newer.
  const run = execa({ cwd: project, env: { PATH: env.PATH }, extendEnv: false });
  const demo = await run`${process.execPath} ${command} demo`;
  expect(demo.stdout).toMatch(/gate on \w+: success[^]*Done: the issue is closed/);
  await run`${process.execPath} ${command} init`;
  const copied = await readdir(join(project, ".github/questline/action"));
  expect(copied).toEqual(expect.arrayContaining([".gitignore", "action.yml", "index.js", "package.json", "roles"]));
}

test("the package from `npm pack` in a fresh clone runs the demo, and holds the Action that a release tags", async () => {
  const [source, prefix] = [await clone(), await folder()];
  const tarball = join(source, (await within(source)`npm pack --silent`).stdout.trim());
  await within(prefix)`npm install --global --prefix ${prefix} ${tarball}`;
  await expectToWork(join(prefix, "bin/questline"));

  const commit = (await within(source)`${resolve("scripts/tag-action.sh")} ${tarball} action-v0`).stdout;
  const git = async (...args: string[]) => (await within(source)`git ${args}`).stdout;
  expect(await git("rev-list", "action-v0")).toBe(commit);
  expect(await git("show", "action-v0:index.js")).toBe(
    (await readFile(`${source}/dist/action/index.js`, "utf8")).trim(),
  );
  expect(await git("show", "action-v0:action.yml")).toContain("main: index.js");
  expect(await git("status", "--short")).toBe("");
});

test("the package from a git URL is built by npm, runs the demo, and can be imported", async () => {
  const [source, project] = [await clone(), await folder({ "package.json": "{}" })];
  await within(project)`npm install ${`git+${pathToFileURL(source).href}`}`;
  await expectToWork(join(project, "node_modules/.bin/questline"));
  const script = 'import("questline").then(({ loadTeam }) => console.log(typeof loadTeam))';
  expect((await within(project)`${process.execPath} -e ${script}`).stdout).toBe("function");
});
