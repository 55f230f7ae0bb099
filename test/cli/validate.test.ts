import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, onTestFinished, test } from "vitest";
import { SCHEMAS } from "../../scripts/schemas.ts";

const node = (...args: string[]) => spawnSync(process.execPath, args, { encoding: "utf8" });
const questline = (...args: string[]) => node("dist/cli/questline.js", ...args);

function repository(config: string): string {
  const root = mkdtempSync(join(tmpdir(), "questline-test-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, ".github"));
  writeFileSync(join(root, ".github/questline.yml"), config);
  return root;
}

test("validate gives the file, line and fix, and exits 1", () => {
  const { status, stdout } = questline("validate", repository("\nverfy: x"), "--json");
  const { agents, problems } = JSON.parse(stdout);
  expect(status).toBe(1);
  expect(Object.keys(agents[0])).toEqual(["name", "role", "tools", "permissions", "source"]);
  expect(problems).toEqual([
    { file: ".github/questline.yml", line: 2, severity: "error", message: expect.stringContaining("`verify`") },
  ]);
});

test("config names the layer of each value", () => {
  const org = repository("policy: {budget: {agent_runs: 9}}");
  const { status, stdout } = questline("config", repository("max_rounds: 2"), "--org", org);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^max_rounds: 2 +# repository \(.github\/questline.yml:1\)$/m);
  expect(stdout).toMatch(/^budget.agent_runs: 9 +# organisation policy/m);
});

test.each(["validate", "config"])("%s says when it found no files, and points to the root that has some", (command) => {
  const root = repository("");
  mkdirSync(join(root, ".git"));
  mkdirSync(join(root, "src"));
  expect(questline(command, root).stderr).toBe("");
  expect(questline(command, join(root, "src")).stderr).toContain(`run this in ${root}.`);
  rmSync(join(root, ".github/questline.yml"));
  expect(questline(command, root)).toMatchObject({ status: 0, stderr: expect.stringMatching(/^Found no .* optional/) });
});

test("the npm script checks the user's folder, and the summary names its commands", () => {
  const cwd = repository("");
  mkdirSync(join(cwd, ".github/questline/commands/explain"), { recursive: true });
  writeFileSync(join(cwd, ".github/questline/commands/explain/CONTENT.md"), "Explain it.");
  writeFileSync(join(cwd, ".github/questline.json"), "{}");
  const args = ["--prefix", process.cwd(), "run", "-s", "questline", "--", "validate"];
  expect(spawnSync("npm", args, { cwd, encoding: "utf8" }).stdout).toMatch(
    /^.github\/questline.json:1: warning[^]* 1 command \(\/quest explain\), 0 errors, 1 warning\.\n$/,
  );
});

test("a program can import the loader", () => {
  const program = `import { directorySource, loadTeam } from "questline";
    console.log((await loadTeam({ repository: directorySource(process.argv[1]) })).config.label);`;
  expect(node("--input-type=module", "-e", program, repository("label: go")).stdout).toBe("go\n");
});

test.each(Object.entries(SCHEMAS))("%s is current (npm run schemas), and takes the short forms", (name, schema) => {
  const committed = JSON.parse(readFileSync(`schemas/${name}`, "utf8"));
  expect(committed).toEqual(schema);
  const accepts = new Ajv({ strict: false }).compile(committed);
  expect([{}, { targets: "claude" }, { tragets: [] }].map((file) => accepts(file))).toEqual([true, true, false]);
});
