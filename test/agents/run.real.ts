// `questline run --confirm`, with the real CLIs that can hold a tool call.
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { CLIS } from "./real-clis.ts";
import { scriptedModel } from "./scripted-model.ts";

test.each(["claude", "acp"] as const)("%s runs only the tool calls that the person allows", async (name) => {
  const { target, secrets, read, write, shell, mcp } = CLIS[name];
  const model = await scriptedModel((prompt) => {
    if (prompt.includes("# Role: lead"))
      return [mcp("plan_submit", { tasks: [{ id: "greet", title: "Greet", description: "Say hello." }] })];
    if (!prompt.includes("# Role: dev")) return [mcp("verdict_submit", { verdict: "approve", summary: "Right." })];
    return [
      read("README.md"),
      shell("touch declined.txt"),
      write("allowed.txt", "hello\n"),
      mcp("task_complete", { summary: "Greeted." }),
    ];
  });
  // Claude Code runs with no config at all.
  const { run, sh } = await project(
    name === "acp" ? { "repo/.github/questline.yml": JSON.stringify({ targets: [target] }) } : {},
  );
  const env = { ...secrets(model), RUNNER_TOOL_CACHE: model.toolCache };
  // The protocol does not say whose tool a call is for, so Questline's own four calls are held too.
  const answers = name === "acp" ? ["y", "n", "y", "y", "y", "y"] : ["n", "y"];
  const { stdout, exitCode } = await run(["Greet", "--confirm"], `${answers.join("\n")}\n`, env);

  expect(stdout).toMatch(
    /dev → .*README\.md[^]*dev wants to use[^]*touch declined\.txt[^]*: n\n[^]*dev wants to use[^]*allowed\.txt[^]*hello[^]*: y\n[^]*new branch quest\/greet/,
  );
  expect({ exitCode, asked: stdout.match(/wants to use/g)?.length }).toEqual({ exitCode: 0, asked: answers.length });
  expect(await sh("git diff --name-only HEAD quest/greet")).toBe("allowed.txt");
  expect(model.toolsOffered().filter((tool) => name === "claude" && tool.includes("confirm"))).toEqual([]);
});
