import { expect, test } from "vitest";
import { Config } from "../../core/config.ts";
import { checksFor, nameOf, Symptoms } from "../../core/verify.ts";

test("a change runs the entries whose paths it touches, and those that have none", () => {
  const { verify } = Config.parse({
    verify: ["lint", { run: "test", cwd: "./api/", paths: "api", timeout: "90s" }, { run: "docs", paths: ["**/*.md"] }],
  });
  const namesFor = (...touched: string[]) => checksFor(verify, touched).map(nameOf);
  expect(namesFor("web/a.ts")).toEqual(["lint"]);
  expect(namesFor("api/src/.env", "README.md")).toEqual(["lint", "cd api && test", "docs"]);
  expect(verify[1]).toMatchObject({ timeout: 1.5 });
  expect(Config.safeParse({ verify: [{ run: "test", cwd: "../other" }] }).success).toBe(false);
});

test.each([
  [{ paths: ["src/**"], cwd: "api" }, "api/src/a.ts", "web/src/a.ts"],
  [{ paths: ["*.py"] }, "deep/in/a.py", "deep/in/a.ts"],
  [{ paths: ["api", "!api/docs"] }, "api/a.ts", "api/docs/a.md"],
  [{ paths: ["!**/*.md"] }, "a.ts", "docs/a.md"],
])("%j runs for %s and not for %s", (entry, touches, misses) => {
  const { verify } = Config.parse({ verify: [{ run: "test", ...entry }] });
  expect([touches, misses].map((path) => checksFor(verify, [path]).length)).toEqual([1, 0]);
});

function symptomsOf(output: string) {
  const symptoms = new Symptoms();
  for (const line of output.split("\n")) symptoms.add(line);
  return symptoms;
}

const PYTEST = "FAILED test_a.py::test_old - assert 1 == 2\n1 failed, 3 passed in 0.12s";
const RUFF = "a.py:1:8: F401 `os` imported but unused\nFound 1 error.";
const COMPILER = "a.c:3:5 error: no such name";

test.each([
  ["more tests pass, more slowly", PYTEST, PYTEST.replace("3 passed in 0.12s", "9 passed in 1.50s"), true],
  ["the same fault has moved down its file", COMPILER, COMPILER.replace("3:5", "30:15"), true],
  ["one of two faults is gone", `${COMPILER}\nb.c:1:1 error: other`, COMPILER, true],
  ["another test fails too", PYTEST, `FAILED test_a.py::test_new\n${PYTEST}`, false],
  ["another test fails instead", PYTEST, PYTEST.replace("test_old", "test_new"), false],
  ["the same fault is made twice", COMPILER, `${COMPILER}\n${COMPILER}`, false],
  [
    "only the total shows a new fault",
    RUFF,
    `b.py:2:1: F821 Undefined name\n${RUFF.replace("1 error", "2 error")}`,
    false,
  ],
  ["a list of files grows", "a.go", "a.go\nb.go", false],
])("when %s, whether the base explains the failure", (_, base, change, isExplained) => {
  expect(symptomsOf(change).isExplainedBy(symptomsOf(base))).toBe(isExplained);
});

test.each([
  ["pytest", "FAILED test_a.py::test_v[CASE] - OSError: port NOISE"],
  ["TAP", "not ok NOISE - adds CASE"],
  ["node --test", "✖ adds CASE (0.NOISEms)"],
  ["Vitest", "   × adds CASE NOISEms"],
  ["Go", "    --- FAIL: TestAdd/#0CASE (0.NOISEs)"],
  ["unittest", "FAIL: test_v (a.T.test_v) (n=CASE)"],
  ["Mocha", "  NOISE) adds CASE"],
  ["Playwright", "  ✘  NOISE [chromium] › a.spec.ts:NOISE:5 › adds CASE (NOISE.1s)"],
  ["Gradle", "AddTest > [CASE] adds FAILED"],
])("one failing case of %s does not excuse another", (_, line) => {
  const run = (id: string, noise: string) => symptomsOf(line.replace("CASE", id).replaceAll("NOISE", noise));
  expect(run("2", "17").isExplainedBy(run("2", "4"))).toBe(true);
  expect(run("1", "4").isExplainedBy(run("2", "4"))).toBe(false);
});

test.each(["✖ N problems (N errors, 0 warnings)", "FAILED (failures=N)", "[  FAILED  ] N tests, listed below:"])(
  "the total in %s may fall",
  (line) => {
    expect(symptomsOf(line.replaceAll("N", "2")).isExplainedBy(symptomsOf(line.replaceAll("N", "3")))).toBe(true);
  },
);

test("agents are shown a command that they can paste", () => {
  expect(nameOf({ run: "test", cwd: "Ann's app" })).toBe(String.raw`cd 'Ann'\''s app' && test`);
});
