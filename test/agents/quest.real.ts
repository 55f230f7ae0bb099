// The demo's quest, with a real CLI in the sandbox and a scripted model behind the key proxy.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SAMPLE_DIR } from "../../cli/assets.ts";
import { filesIn } from "../../cli/installation.ts";
import { story } from "../support/story.ts";
import { CLIS } from "./real-clis.ts";
import { MODEL_KEY, type ScriptedModel, scriptedModel } from "./scripted-model.ts";

type Cli = (typeof CLIS)[keyof typeof CLIS];

const SOURCE = "src/notes.js";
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

const SECOND_TRY = FIRST_TRY.replace(READ, `${READ}.catch(() => null)`);
const TASK = {
  id: "read",
  title: "Add readNote",
  description: "With a test.",
  acceptance: ["A missing note gives null"],
};

function replies({ read, write, shell, mcp }: Cli, prompt: string) {
  const done = (summary: string) => mcp("task_complete", { summary });
  const rewrite = (content: string) => [shell(`rm ${SOURCE}`), write(SOURCE, content)];
  const approve = mcp("verdict_submit", {
    verdict: "approve",
    summary: "It does what was asked.",
    evidence: ["Its test passes."],
  });
  if (prompt.includes("# Role: lead")) {
    return [mcp("plan_submit", { tasks: [{ ...TASK, depends_on: ["read"] }] }), mcp("plan_submit", { tasks: [TASK] })];
  }
  if (prompt.includes("# Role: reviewer")) return [shell("node --test"), approve];
  if (prompt.includes("# Role: security")) {
    const findings = [{ path: SOURCE, line: 12, severity: "high", message: "Path traversal." }];
    const refuse = mcp("verdict_submit", { verdict: "request_changes", summary: "Unsafe.", findings });
    return [read(SOURCE), prompt.includes(CHECK) ? approve : refuse];
  }
  if (prompt.includes("Path traversal."))
    return [...rewrite(SECOND_TRY.replace(READ, `${CHECK}\n  ${READ}`)), done("Checked the name.")];
  if (prompt.includes("Verification failed")) return [...rewrite(SECOND_TRY), done("A missing note gives null.")];
  return [shell("env"), ...rewrite(FIRST_TRY), write("test/read.test.js", TEST), done("Added readNote.")];
}

async function questWith(targets: object[] | undefined, secrets: Record<string, string>, { toolCache }: ScriptedModel) {
  const it = await story({
    fresh: true,
    files: await filesIn(SAMPLE_DIR),
    config: { targets, verify: ["node --test"] },
    secrets,
    runnerEnv: { RUNNER_TOOL_CACHE: toolCache },
  });
  await it.start("Read a note by its name", "Add `readNote(name)`.");
  // Eight starts of a real CLI, beside the other files' CLIs.
  await it.settle(165_000);
  const runs = it.github.jobs().flatMap(({ log }) => [...log.matchAll(/^Starting (\w+) .* with (\w+)$/gm)]);
  return { it, runs: runs.map(([, agent, cli]) => `${agent}:${cli}`) };
}

test.each(Object.entries(CLIS))(
  "%s takes a quest through a refused plan, a failed verification and a security finding to a merge",
  async (name, cli) => {
    // Codex cannot read without a shell, so it leaves the security review to the next target.
    const judge = name === "codex" ? CLIS.claude : cli;
    const model = await scriptedModel((prompt) => replies(prompt.includes("# Role: security") ? judge : cli, prompt));
    const { it, runs } = await questWith(
      [cli.target, judge.target],
      { ...cli.secrets(model), ...judge.secrets(model) },
      model,
    );

    const agents = ["lead", "dev", "dev", "reviewer", "security", "dev", "reviewer", "security"];
    expect(runs).toEqual(agents.map((agent) => `${agent}:${agent === "security" ? judge.target.cli : name}`));
    expect(await it.gate()).toMatchObject({ state: "success" });
    expect(await it.pull()).toMatchObject({ changed_files: 2 });

    const conversations = JSON.stringify(model.requests.map(({ messages }) => messages));
    expect(conversations).toMatch(/form a cycle[^]*HOME=/);
    expect(conversations).not.toContain(MODEL_KEY);

    expect(await it.merge()).toBe(200);
    expect(await it.file("main", SOURCE)).toContain(`${CHECK}\n  ${READ}.catch(() => null);`);
  },
);

test("with no `targets` and only an OpenAI key, Codex does the work and OpenCode the security review", async () => {
  const { codex, opencode } = CLIS;
  const model = await scriptedModel((prompt) =>
    replies(prompt.includes("# Role: security") ? opencode : codex, prompt),
  );
  const { it, runs } = await questWith(undefined, codex.secrets(model), model);
  expect([...new Set(runs)]).toEqual(["lead:codex", "dev:codex", "reviewer:codex", "security:opencode"]);
  expect(await it.merge()).toBe(200);
  expect(await it.file("main", SOURCE)).toContain(CHECK);
});

test("Claude Code writes half of a change and hits its limit, and Codex finishes it", async () => {
  const { claude, codex, gemini } = CLIS;
  const safe = SECOND_TRY.replace(READ, `${CHECK}\n  ${READ}`);
  const anthropic = await scriptedModel((prompt) =>
    prompt.includes("# Role: lead")
      ? [claude.mcp("plan_submit", { tasks: [TASK] })]
      : [
          claude.read(SOURCE),
          claude.write(SOURCE, safe),
          claude.mcp("task_update", { note: "The function is written; its test is not." }),
          {
            status: 429,
            retryAfter: 3 * 86_400,
            error: { type: "rate_limit_error", message: "Come back in three days" },
          },
        ],
  );
  const openai = await scriptedModel((prompt) =>
    prompt.includes("# Role: dev")
      ? [
          codex.read(SOURCE),
          codex.write("test/read.test.js", TEST),
          codex.mcp("task_complete", { summary: "Added the test." }),
        ]
      : replies(codex, prompt),
  );
  const google = await scriptedModel((prompt) => replies(gemini, prompt));
  const secrets = { ...claude.secrets(anthropic), ...codex.secrets(openai), ...gemini.secrets(google) };
  const { it, runs } = await questWith([claude.target, codex.target, gemini.target], secrets, openai);

  expect(runs).toEqual(["lead:claude", "dev:claude", "dev:codex", "reviewer:codex", "security:gemini"]);
  const [handedOver, afterReading] = openai.requests.map((request) => JSON.stringify(request));
  expect(handedOver).toContain("The function is written; its test is not.");
  expect(afterReading).toContain(CHECK);
  expect(await it.merge()).toBe(200);
  expect(await it.file("main", SOURCE)).toBe(safe);
  expect(await it.file("main", "test/read.test.js")).toBe(TEST);
});
