import { expect, test } from "vitest";
import { AGENTS, CONFIG, load } from "./sources.ts";

test("a typo in the repository's config is the only problem, whatever the other files would make of the gap", async () => {
  const { said } = await load(
    {
      [CONFIG]: "targets: [{cli: command, argv: [x]}]\nnetwork: {web: true}\nverfy: x",
      [`${AGENTS}/dev.yml`]: "tools: [read, web_fetch]",
    },
    { [CONFIG]: "policy: {clis: [command]}\nnetwork: {web: false}" },
  );
  expect(said).toEqual([`${CONFIG}:3 error Unknown key \`verfy\`. Did you mean \`verify\`?`]);
});

test.each([
  ...["yes", "On", "'TRUE'", '"Yes"'].map((word) => [word, true] as const),
  ...["no", "OFF", '"false"', "No"].map((word) => [word, false] as const),
])("%s means %s", async (word, meaning) => {
  const { said, config, agent } = await load({
    [CONFIG]: `sandbox: ${word}\nlabel: no`,
    [`${AGENTS}/qa.yml`]: `permissions:\n  can_approve: ${word}`,
  });
  expect(said).toEqual([]);
  expect([config.sandbox, agent("qa")?.permissions.can_approve, config.label]).toEqual([meaning, meaning, "no"]);
});

test.each([
  ["description: x", "Did you mean `objective`?"],
  ["Prompt: x", "Did you mean `system_prompt`?"],
  ["instructions: x", "Did you mean `system_prompt`?"],
  ["model: opus", "Write it under `targets`, as in"],
])("`%s` in a native agent file is told what to write", async (text, advice) => {
  expect((await load({ [`${AGENTS}/x.yml`]: text })).said).toEqual([expect.stringContaining(advice)]);
});

test.each([
  "questline/config.yml",
  "questline/questline.yaml",
  "questline.json",
  "questline.yml.txt",
  "questline.ymal",
  "questline.config.yml",
  ".questline.yml",
  "quest-line.yml",
  "qeustline.yaml",
  "Questlines.yml",
  "quest.yml",
])(".github/%s gets a warning with the config's name", async (name) => {
  const { problems } = await load({ [`.github/${name}`]: "label: x" });
  expect(problems).toMatchObject([{ severity: "warning", message: expect.stringContaining(CONFIG) }]);
});

test("a Markdown file among the native agents gets a warning with both ways to have it read", async () => {
  const { said } = await load({ [`${AGENTS}/m.md`]: "x" });
  expect(said).toEqual([expect.stringMatching(/warning .*`m.yml`.*`.claude\/agents\/m.md`/)]);
});

test("files that are not mistakes get no warning", async () => {
  const others = ["questline.md", "question.yml", "dependabot.yml", "workflows/questline.yml", "questline/config.yml"];
  const { said } = await load({
    ...Object.fromEntries(others.map((name) => [`.github/${name}`, ""])),
    [CONFIG]: "_extends: app:.github/questline/config.yml",
    [`${AGENTS}/README.md`]: "",
    [`${AGENTS}/.gitkeep`]: "",
  });
  expect(said).toEqual([]);
});
