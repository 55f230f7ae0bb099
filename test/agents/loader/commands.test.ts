import { expect, test } from "vitest";
import { CONFIG, load } from "./sources.ts";

const COMMANDS = ".github/questline/commands";
const FILE = `${COMMANDS}/explain/CONTENT.md`;
const TEXT = "---\ndescription: Explains it\nagent: QA\n---\nFirst.\nSecond.\n";

test.each([
  ["as it is", FILE, TEXT, "Explains it"],
  ["with a BOM", FILE, `\uFEFF${TEXT}`, "Explains it"],
  ["with CRLF", FILE, TEXT.replaceAll("\n", "\r\n"), "Explains it"],
  ["in other letter cases", `${COMMANDS}/Explain/content.md`, TEXT, "Explains it"],
  ["with a colon in its description", FILE, TEXT.replace("Explains it", "Does: this"), "Does: this"],
])("a command is read %s", async (_how, source, text, description) => {
  const { commands, said } = await load({ [source]: text });
  expect(said).toEqual([]);
  expect(commands).toEqual([{ name: "explain", description, agent: "qa", prompt: "First.\nSecond.", source }]);
});

test("a command with no front matter goes to the assistant, and may keep notes beside it", async () => {
  const { commands, said } = await load({ [FILE]: "Explain.", [`${COMMANDS}/explain/notes.md`]: "x" });
  expect({ commands, said }).toMatchObject({ commands: [{ agent: "assistant", prompt: "Explain." }], said: [] });
});

test.each([
  [`${COMMANDS}/Status/CONTENT.md`, TEXT, ":1 error `/quest status` is built in"],
  [`${COMMANDS}/explain.md`, TEXT, "Name it NAME/CONTENT.md"],
  [`${COMMANDS}/explain/prompt.md`, TEXT, "Name it NAME/CONTENT.md"],
  [FILE, "---\nagent: qa\nDo it.", "never ends"],
  [FILE, "---\nagent: qa\n---\n", "no instructions"],
  [FILE, "---\ndescription: Does: this\nagnet: qa\n---\nGo.", ":3 error Unknown key `agnet`. Did you mean `agent`?"],
  [FILE, "---\nagent: nobody\n---\nGo.", ":2 error The team has no agent or role `nobody`"],
])("%s holding %j is reported, and defines nothing", async (path, text, message) => {
  expect(await load({ [path]: text })).toMatchObject({ commands: [], said: [expect.stringContaining(message)] });
});

test("the repository's command wins over the organisation's, even when it is broken", async () => {
  const theirs = { [FILE]: "Theirs." };
  expect((await load({}, theirs)).commands).toMatchObject([{ prompt: "Theirs." }]);
  expect((await load({ [FILE]: "Ours." }, theirs)).commands).toMatchObject([{ prompt: "Ours." }]);
  expect((await load({ [FILE]: "" }, theirs)).commands).toEqual([]);
});

test("a command is not blamed for an agent that a broken config would enable", async () => {
  const { problems } = await load({ [CONFIG]: "enabled_agents: dba\nverfy: x", [FILE]: "---\nagent: dba\n---\nGo." });
  expect(problems).toMatchObject([{ file: CONFIG }]);
});
