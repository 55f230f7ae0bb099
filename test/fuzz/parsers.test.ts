// `npm run fuzz` tries more inputs, at full size.
import { expect, test } from "vitest";
import { findSecrets, scrubbed } from "../../app/secrets.ts";
import { parseJson } from "../../core/json.ts";
import { checkAnswers, PARSERS } from "./parsers.ts";

test.each(Object.keys(PARSERS))("%s answers or refuses any small input", async (name) => {
  await expect(checkAnswers(PARSERS[name]!, 1, 40)).resolves.toBeUndefined();
});

test("brackets, commas and escaped quotes in a string count towards no limit of JSON", () => {
  const value = ["\\", `"${"[,".repeat(100_000)}`, '\\"'];
  expect(parseJson(JSON.stringify(value))).toEqual(value);
});

test("a secret is found once and on its line, wherever it lies in a long text", async () => {
  const token = (line: number) => `ghp_${String(line).padStart(36, "aB3")}`;
  const lines = Array.from({ length: 7_000 }, (_, index) => token(index + 1));
  const found = await findSecrets("tokens.txt", lines.join("\n"));
  expect(found.map(({ line, text }) => text === token(line))).toEqual(lines.map(() => true));
  expect(await scrubbed(lines)).toEqual(lines.map(() => "SECRET_REMOVED"));
});
