// The demo's quest, with the real Claude Code CLI in the sandbox and a scripted model behind the key proxy.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SAMPLE_DIR } from "../../cli/assets.ts";
import { filesIn } from "../../cli/installation.ts";
import { story } from "../support/story.ts";
import { bash, MODEL_KEY, scriptedModel, submit, use, write } from "./scripted-model.ts";

const SOURCE = "/questline/tree/src/notes.js";
const READ = 'return await readFile(join(NOTES, name), "utf8")';
const FIRST_TRY = `${readFileSync(`${SAMPLE_DIR}/src/notes.js`, "utf8").replace("{ readdir }", "{ readdir, readFile }")}
export async function readNote(name) {
  ${READ};
}
`;
const TEST = `import assert from "node:assert/strict";
import { readNote } from "../src/notes.js";
assert.equal(await readNote("shopping.md"), "Buy oat milk.\\n");
assert.equal(await readNote("nope.md"), null);
`;
const CHECK = "if (!(await listNotes()).includes(name)) return null;";

function replies(prompt: string) {
  const read = use("Read", { file_path: SOURCE });
  const edit = (new_string: string) => use("Edit", { file_path: SOURCE, old_string: READ, new_string });
  const done = (summary: string) => submit("task_complete", { summary });
  const approve = submit("verdict_submit", { verdict: "approve", summary: "It does what was asked." });
  if (prompt.includes("# Role: lead")) {
    const task = {
      id: "read",
      title: "Add readNote",
      description: "With a test.",
      acceptance: ["A missing note gives null"],
    };
    return [
      submit("plan_submit", { tasks: [{ ...task, depends_on: ["read"] }] }),
      submit("plan_submit", { tasks: [task] }),
    ];
  }
  if (prompt.includes("# Role: reviewer")) return [bash("node --test"), approve];
  if (prompt.includes("# Role: security")) {
    const findings = [{ path: "src/notes.js", line: 12, severity: "high", message: "Path traversal." }];
    return [
      read,
      prompt.includes(CHECK)
        ? approve
        : submit("verdict_submit", { verdict: "request_changes", summary: "Unsafe.", findings }),
    ];
  }
  if (prompt.includes("Path traversal.")) return [read, edit(`${CHECK}\n  ${READ}`), done("Checked the name.")];
  if (prompt.includes("Verification failed"))
    return [read, edit(`${READ}.catch(() => null)`), done("A missing note gives null.")];
  return [
    bash("env"),
    read,
    write("src/notes.js", FIRST_TRY),
    write("test/read.test.js", TEST),
    done("Added readNote."),
  ];
}

test("Claude Code takes a quest through a refused plan, a failed verification and a security finding to a merge", async () => {
  const model = await scriptedModel(replies);
  const it = await story({
    files: await filesIn(SAMPLE_DIR),
    config: { targets: [], verify: ["node --test"] },
    secrets: model.secrets,
    runnerEnv: { RUNNER_TOOL_CACHE: model.toolCache },
  });
  await it.start("Read a note by its name", "Add `readNote(name)`.");
  await it.settle();

  const started = it.github
    .jobs()
    .map(({ log }) => [...log.matchAll(/^Starting (\w+) .* with claude$/gm)].map(([, agent]) => agent));
  expect(started).toEqual([["lead", "dev", "dev", "reviewer"], ["security"], ["dev", "reviewer"], ["security"]]);
  expect(await it.gate()).toMatchObject({ state: "success" });
  expect((await it.checks())[1]!.output.summary).toMatch(/Model:\*\* `claude-[^]*through `claude`/);
  expect(await it.pull()).toMatchObject({ changed_files: 2 });

  const conversations = JSON.stringify(model.requests.map(({ messages }) => messages));
  expect(conversations).toMatch(/form a cycle[^]*ANTHROPIC_BASE_URL=/);
  expect(conversations).not.toContain(MODEL_KEY);

  expect(await it.merge()).toBe(200);
  expect(await it.file("main", "src/notes.js")).toContain(`${CHECK}\n  ${READ}.catch(() => null);`);
});
