import { expect, test } from "vitest";
import { SYSTEM_PATH } from "../agents/worker-rig.ts";
import { quest } from "./rig.ts";

test("a Python project's pytest sends a wrong change back, and a test that was broken before is only reported", async () => {
  const it = await quest({
    runnerEnv: { PATH: SYSTEM_PATH },
    files: {
      ".gitignore": "__pycache__/\n.venv/\n",
      "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
      "src/shop.py": "def total(prices):\n    return sum(prices)\n",
      "tests/test_shop.py": `from shop import total

def test_adds():
    assert total([1, 2]) == 3

def test_broken_before():
    assert total([0.1, 0.2]) == 0.3
`,
    },
    config: {
      setup: ["python3 -m venv --system-site-packages --without-pip .venv"],
      verify: [".venv/bin/python -m pytest"],
    },
    script: {
      implement: (agent) => {
        const start = agent.round === 1 ? 1 : 0;
        agent.write("src/shop.py", `def total(prices, discount=${start}):\n    return sum(prices) - discount\n`);
        agent.write("tests/test_discount.py", "import shop\n\ndef test_it():\n    assert shop.total([5], 2) == 3\n");
        agent.say(agent.sh(".venv/bin/python -m pytest -q | tail -1"));
        agent.done();
      },
    },
  });
  expect(it.said("implement")).toEqual([
    expect.stringContaining("2 failed, 1 passed"),
    expect.stringContaining("1 failed, 2 passed"),
  ]);
  expect(it.runs("implement")[1]!.prompt).toContain("FAILED tests/test_shop.py::test_adds");
  expect((await it.pull()).body).toMatch(/Failing on the base branch too[^]*test_broken_before/);
  expect(await it.readGit("diff", "--name-only", "main", "quest/1")).toBe("src/shop.py\ntests/test_discount.py");
});
