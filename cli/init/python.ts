// Projects of uv and pip.
import { parse } from "smol-toml";
import * as z from "zod";
import type { Folder, Project } from "./folder.ts";

/** Of Python 3, where the project allows it. */
const DEFAULT_MINOR = 13;
const FOR_TESTS = ["dev", "test", "tests", "testing"];
const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_](dev|tests?))?\.txt$/;

const Table = z.record(z.string(), z.unknown()).catch({});
const Pyproject = z.object({
  project: z
    .object({ "requires-python": z.string().catch(""), "optional-dependencies": Table })
    .optional()
    .catch(undefined),
  "build-system": z.unknown().optional(),
  "dependency-groups": Table,
  tool: Table,
});
type Pyproject = z.infer<typeof Pyproject>;

export function pythonProject(folder: Folder): Project | undefined {
  const pyproject = folder.data("pyproject.toml", parse, Pyproject);
  const requirements = folder.names.filter((name) => REQUIREMENTS.test(name));
  // A pyproject.toml may hold no more than a linter's settings.
  const isPackage = Boolean(pyproject.project ?? pyproject["build-system"]) || folder.has("setup.py");
  const isUv = folder.has("uv.lock") || (isPackage && "uv" in pyproject.tool);
  if (!isUv && !isPackage && requirements.length === 0) return undefined;

  const extras = FOR_TESTS.filter((name) => name in (pyproject.project?.["optional-dependencies"] ?? {}));
  const groups = FOR_TESTS.filter((name) => name in pyproject["dependency-groups"]);
  const python = folder.version("python", ".python-version") ?? `3.${minorFor(pyproject)}`;
  const tests = testsOf(folder, requirements);
  if (isUv) {
    const parts = [...extras.map((name) => `--extra ${name}`), ...groups.map((name) => `--group ${name}`)];
    const lacksPytest = tests === "-m pytest" && !/["']pytest\b/.test(folder.text("pyproject.toml", "uv.lock"));
    return {
      manager: "uv",
      setup: [["uv sync", ...(folder.has("uv.lock") ? ["--locked"] : []), ...parts].join(" ")],
      verify: tests ? [`uv run ${lacksPytest ? "--with pytest " : ""}python ${tests}`] : [],
      // uv would fetch Python from GitHub, which the sandbox cannot reach.
      toolchains: { python, uv: "latest" },
    };
  }
  const wanted = [
    ...requirements.map((name) => `-r ${name}`),
    ...(isPackage ? [extras.length > 0 ? `-e '.[${extras.join(",")}]'` : "-e ."] : []),
    ...groups.map((name) => `--group ${name}`),
    ...(tests === "-m pytest" ? ["pytest"] : []),
  ];
  return {
    manager: "pip",
    setup: [
      "python3 -m venv .venv",
      // Groups came with pip 25.1.
      ...(groups.length > 0 ? [".venv/bin/python -m pip install --upgrade pip"] : []),
      `.venv/bin/python -m pip install ${wanted.join(" ")}`,
    ],
    verify: tests ? [`.venv/bin/python ${tests}`] : [],
    toolchains: { python },
  };
}

/** Python's arguments. pytest runs unittest's tests too. */
function testsOf(folder: Folder, requirements: string[]): string | undefined {
  const settings = folder.text("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", ...requirements);
  if (folder.has("pytest.ini", "conftest.py") || /\bpytest\b/.test(settings)) return "-m pytest";
  if (folder.has("manage.py")) return "manage.py test";
  return folder.names.some((name) => /^(tests?|test_.*\.py|.*_test\.py)$/.test(name)) ? "-m pytest" : undefined;
}

function minorFor({ project }: Pyproject): number {
  let minor = DEFAULT_MINOR;
  for (const clause of project?.["requires-python"].split(",") ?? []) {
    const [, operator = "", bound, patch] = /^\s*([<>=~]=?)\s*3\.(\d+)(\.\d+)?/.exec(clause) ?? [];
    if (operator === "==" || (operator === "~=" && patch)) return Number(bound);
    if (operator.startsWith("<")) minor = Math.min(minor, Number(bound) - Number(operator === "<"));
    else if (bound) minor = Math.max(minor, Number(bound));
  }
  return minor;
}
