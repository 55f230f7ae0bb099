import { expect, test } from "vitest";
import { TaskSettings } from "../../core/config.ts";
import { budgetForTask, readTaskSettings, targetsForTask } from "../../core/task-settings.ts";
import { CONFIG, load } from "../agents/loader/sources.ts";

test.each(["```questline\ntargets: claude\n```", "  ~~~~ Questline \r\n  Targets: [claude]\r\n  ~~~~"])(
  "the block %j is read and taken out of the body",
  (block) => {
    expect(readTaskSettings(`Do it.\n${block}`)).toMatchObject({
      body: "Do it.",
      settings: { targets: [{ cli: "claude" }] },
    });
  },
);

test.each(["````md\n```questline\nx\n```\n````", "<!--\n```questline\nx\n```\n-->", "> ```questline\n> x"])(
  "the example %j sets nothing",
  (body) => expect(readTaskSettings(body)).toEqual({ body, settings: TaskSettings.parse({}) }),
);

test.each([
  ["Hi\n```questline\n```\n```questline\n```", 4],
  ["Hi\n\n```questline\ntargets:\n  - cli: command\n    argv: [sh]\n```", 6],
  ["```questline\ntargets: {cli: claude, model: --help}\n```", 2],
])("%j is refused at its line", (body, line) => {
  expect(readTaskSettings(body)).toMatchObject({ problems: [{ file: "issue", line }] });
});

test("an issue orders an agent's targets and picks a model, within policy", async () => {
  const team = await load({ [CONFIG]: "targets: [claude, {cli: command, argv: [x]}]\npolicy: {models: [a, b*]}" });
  const targets = [{ cli: "command" }, { cli: "codex" }, { cli: "claude", model: "c" }, { cli: "claude", model: "b2" }];
  expect(targetsForTask(team.agent("dev")!, TaskSettings.parse({ targets }), team)).toMatchObject([
    { cli: "command", argv: ["x"], policies: [{ models: ["a", "b*"] }] },
    { cli: "claude", model: "b2" },
  ]);
});

test.each([
  ["", 5, 5],
  ["", 90, 20],
  ["policy: {budget: {agent_runs: 50}}", 90, 50],
  ["policy: {budget: {agent_runs: 50}}", undefined, 20],
])("with a budget of 20 and %j, asking for %s gives %i", async (policy, agent_runs, given) => {
  const team = await load({ [CONFIG]: `budget: {agent_runs: 20}\n${policy}` });
  expect(budgetForTask(TaskSettings.parse({ budget: { agent_runs } }), team)).toBe(given);
});
