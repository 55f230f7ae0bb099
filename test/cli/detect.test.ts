import { expect, test } from "vitest";
import { configText, ORGANISATION_CONFIG } from "../../cli/init/config-text.ts";
import { detect } from "../../cli/init/detect.ts";
import { readConfig } from "../../core/config-file.ts";
import { folder } from "../support/folder.ts";
import { PROJECTS } from "./projects.ts";

const PIP = ["python3 -m venv .venv", expect.any(String)];
const read = (text: string) => readConfig("questline.yml", text, () => []);
const manifest = (fields: object) => ({ "package.json": JSON.stringify(fields) });

test.each([
  ["npm", PROJECTS.npm, ["npm ci"], ["npm test"], { node: "22" }],
  ["pnpm", PROJECTS.pnpm, ["pnpm install --frozen-lockfile"], ["pnpm test"], { node: "24", pnpm: "10.2.0" }],
  ["Yarn", PROJECTS.yarn, ["yarn install --immutable"], ["yarn test"], { node: ">=20 <25", yarn: "4" }],
  ["uv", PROJECTS.uv, ["uv sync --locked --group test"], ["uv run python -m pytest"], { python: "3.13", uv: "latest" }],
  [
    "pip",
    PROJECTS.pip,
    PIP.with(1, ".venv/bin/python -m pip install -r requirements.txt pytest"),
    [".venv/bin/python -m pytest"],
    { python: "3.10" },
  ],
  ["Go", PROJECTS.Go, ["go mod download"], ["go test ./..."], { go: "1.25.0" }],
  ["Cargo", PROJECTS.Cargo, ["cargo fetch --locked"], ["cargo test --workspace --locked"], { rust: "1.90" }],
  ["Maven", PROJECTS.Maven, [expect.stringContaining("go-offline")], ["mvn --batch-mode test"], { java: "17" }],
  ["Gradle", PROJECTS.Gradle, [expect.any(String)], ["bash gradlew --no-daemon test"], { java: "25" }],
  ["nothing known", { Makefile: "" }, [], [], {}],
  [
    "npm's placeholder test",
    manifest({ scripts: { test: 'echo "Error: no test specified"' } }),
    [],
    [],
    { node: "24" },
  ],
  [
    "classic Yarn",
    { ...PROJECTS.yarn, "yarn.lock": "" },
    ["yarn install --frozen-lockfile"],
    ["yarn test"],
    { node: ">=20 <25", yarn: "1" },
  ],
  [
    "a workspace with no lockfile",
    manifest({ workspaces: ["a"] }),
    ["npm install --no-package-lock"],
    ["npm test --workspaces --if-present"],
    { node: "24" },
  ],
  [
    "files from Windows",
    { ...PROJECTS.npm, "package.json": `\uFEFF${PROJECTS.npm["package.json"]}`, ".nvmrc": "\uFEFF v22.1.0 \r\n" },
    ["npm ci"],
    ["npm test"],
    { node: "v22.1.0" },
  ],
  ["a version that is none", { ...PROJECTS.npm, ".nvmrc": "${{secrets.A}}'" }, ["npm ci"], ["npm test"], {}],
  [
    "a linter's pyproject.toml",
    { ...PROJECTS.Go, "pyproject.toml": "[tool.ruff]\n" },
    ["go mod download"],
    ["go test ./..."],
    { go: "1.25.0" },
  ],
  [
    "Django with extras and an upper bound",
    {
      "manage.py": "",
      "pyproject.toml": '[project]\nrequires-python = ">=3.9, <3.12"\noptional-dependencies.dev = []\n',
    },
    PIP.with(1, ".venv/bin/python -m pip install -e '.[dev]'"),
    [".venv/bin/python manage.py test"],
    { python: "3.11" },
  ],
  [
    "projects in folders",
    {
      "api/go.mod": "go 1.24\n",
      "web/package.json": PROJECTS.npm["package.json"],
      "a;b/go.mod": "",
      "docs/go.mod": "",
    },
    ["cd api && go mod download"],
    ["cd api && go test ./...", "cd web && npm test"],
    { go: "1.24", node: "24" },
  ],
])("the config for %s installs and tests it", async (_, files, setup, verify, toolchains) => {
  const { value, problems } = read(configText(detect(await folder(files))));
  expect(problems).toEqual([]);
  expect({ setup: value!.setup, verify: value!.verify, toolchains: value!.toolchains }).toEqual({
    setup,
    verify,
    toolchains,
  });
});

test.each([configText([]), ORGANISATION_CONFIG])("each example in a new config works once uncommented (%#)", (text) => {
  const { value, problems } = read(text.replaceAll(/^# (?=\w+:| )/gm, ""));
  expect(problems).toEqual([]);
  expect(value!.runs_on).toEqual(["self-hosted", "linux"]);
});
