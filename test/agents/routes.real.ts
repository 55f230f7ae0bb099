// Default models, every login of each CLI, and add-on providers, with the real CLIs.
import { expect, test } from "vitest";
import { DEFAULT_TARGETS } from "../../agents/adapters/index.ts";
import { Provider } from "../../core/target.ts";
import { CLIS, jobWith } from "./real-clis.ts";
import { MODEL_KEY, scriptedModel } from "./scripted-model.ts";
import { workerRig } from "./worker-rig.ts";

test.each([
  ["ANTHROPIC_API_KEY", "claude/anthropic/default", "claude"],
  // Codex cannot read without a shell.
  ["OPENAI_API_KEY", "opencode/openai/default", "opencode"],
  ["GEMINI_API_KEY", "gemini/google/default", "gemini"],
])("with no targets and only %s, %s reads a long diff for security", async (secret, key, name) => {
  const { read, shell, mcp } = CLIS[name];
  const rig = workerRig();
  const commit = rig.commit({ "long.txt": `the start\n${"filler\n".repeat(20_000)}` });
  const model = await scriptedModel((prompt) => {
    const diff = /is in the file (\/[\w./-]+\w)/.exec(prompt)?.[1];
    return diff
      ? [shell("echo $((6 * 7))x"), read(diff, 20), mcp("verdict_submit", { verdict: "approve", summary: "Fine" })]
      : [];
  });
  rig.assign("security", { commit, config: { targets: DEFAULT_TARGETS } });
  const { secrets } = Object.values(CLIS).findLast((each) => each.secret === secret);
  expect(await rig.run(jobWith(model, secrets(model)))).toMatchObject([{ result: { verdict: "approve" } }]);
  expect(rig.hub.finishes[0].chosen.key).toBe(key);
  expect(model.toolResults().join()).not.toContain("42x");
  expect(model.toolResults()[1]).toMatch(/\+the start/);
});

test.each([
  ["claude", "anthropic"],
  ["codex", "openai_responses"],
  ["gemini", "gemini"],
  ["opencode", "openai_chat"],
  ["opencode", "gemini"],
  ["copilot", "openai_chat"],
  ["copilot", "anthropic"],
])("%s reaches an add-on provider that speaks %s", async (cli, protocol) => {
  const model = await scriptedModel(() => [CLIS[cli].mcp("task_complete", { summary: "Done" })]);
  const name = cli === "codex" ? "gpt-6.2-sol" : "coder-7b";
  const url = `${cli === "codex" ? model.codeModeUrl : model.url}/v1`;
  const providers = { lab: Provider.parse({ url, secret: "LAB_KEY", protocols: protocol, models: name }) };
  const rig = workerRig();
  rig.assign("implement", { config: { targets: [{ cli }], providers } });
  expect(await rig.run(jobWith(model, { LAB_KEY: MODEL_KEY }))).toMatchObject([{ result: {} }]);
  expect(rig.hub.finishes[0].chosen).toMatchObject({ key: `${cli}/lab/${name}`, vendor: "lab" });
  expect(new Set(model.requests.map((request) => request.model))).toEqual(new Set([name]));
});
