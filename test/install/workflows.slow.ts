// What `init` generates, and our own workflows, before three judges that we did not write.
import { globSync, readFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { convertWorkflowTemplate, NoOperationTraceWriter, parseWorkflow } from "@actions/workflow-parser";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLOCK_PATH, CONFIG_PATH, WORKFLOW_PATH } from "../../core/names.ts";
import { PROJECTS } from "../cli/projects.ts";
import { folder } from "../support/folder.ts";

const SERVICES = `
runs_on: [self-hosted, linux]
registries: {npm.example.com: NPM_TOKEN}
services:
  postgres:
    image: postgres:17
    ports: [5432]
    env: {POSTGRES_PASSWORD: test}
    options: --health-cmd "pg_isready -U postgres" --health-interval 2s
  redis: {image: "redis:8", ports: [6379]}
`;
const VARIANTS = [
  ["app", ["--hub", "https://questline.example.com"], 60],
  ["actions", ["--mode", "actions"], 120],
  ["actions with an App and a published Action", ["--app-id", "7", "--uses", `acme/questline@${"ab".repeat(20)}`], 120],
] as const;

async function objections(files: string[]) {
  const found: string[] = [];
  for (const [tool, ...flags] of [["actionlint"], ["zizmor", "--offline", "--strict-collection"]]) {
    const { failed, all } = await execa(tool, [...flags, ...files], { reject: false, all: true });
    if (failed) found.push(`${tool}: ${all}`);
  }
  for (const name of files) {
    const { context, value } = parseWorkflow(
      { name, content: readFileSync(name, "utf8") },
      new NoOperationTraceWriter(),
    );
    if (value) await convertWorkflowTemplate(context, value);
    found.push(...context.errors.getErrors().map(({ message }) => `parser: ${message}`));
  }
  return found;
}

const init = (dir: string, args: readonly string[]) =>
  execa(process.execPath, [resolve("dist/cli/questline.js"), "init", dir, ...args]);

test.each(VARIANTS)(
  "each ecosystem's workflow is short and accepted, with services too: %s",
  async (_, args, limit) => {
    const files: string[] = [];
    for (const project of [{}, ...Object.values(PROJECTS)]) {
      const dir = await folder(project);
      await init(dir, args);
      const plain = readFileSync(join(dir, WORKFLOW_PATH), "utf8");
      await appendFile(join(dir, CONFIG_PATH), SERVICES);
      await init(dir, []);
      const full = readFileSync(join(dir, WORKFLOW_PATH), "utf8");
      expect(full).toContain("postgres:17");
      expect(full.trimEnd().split("\n").length).toBeLessThanOrEqual(limit);
      files.push(join(dir, WORKFLOW_PATH), join(await folder({ [WORKFLOW_PATH]: plain }), WORKFLOW_PATH));
    }
    expect(await objections(files)).toEqual([]);
  },
);

test("a workflow that the user edited is still accepted after a change of mode", async () => {
  const dir = await folder(PROJECTS.npm);
  const file = join(dir, WORKFLOW_PATH);
  await init(dir, VARIANTS[0][1]);
  await appendFile(file, "      - run: echo finished\n");
  await init(dir, VARIANTS[1][1]);
  expect(readFileSync(file, "utf8")).toMatch(/echo finished\n\n {2}hub:/);
  expect(await objections([file, join(dir, CLOCK_PATH)])).toEqual([]);
});

test("our own workflows are accepted", async () => {
  expect(await objections(globSync(".github/workflows/*.yml"))).toEqual([]);
  await execa`zizmor --offline --strict-collection .github/actions/check/action.yml`;
});

test("each of the three judges does object to a bad workflow", async () => {
  const bad = "on: issues\njobs:\n  a:\n    runs-on: ubuntu-24.04\n    steps:\n      - run: echo ${{ nothing.here }}\n";
  const found = await objections([join(await folder({ [WORKFLOW_PATH]: bad }), WORKFLOW_PATH)]);
  expect(found.map((each) => each.split(":")[0])).toEqual(["actionlint", "zizmor", "parser"]);
});
