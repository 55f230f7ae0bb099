import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Config } from "../../core/config.ts";

test("the configuration page has every key", () => {
  const page = readFileSync("docs/configuration.md", "utf8");
  expect(Object.keys(Config.shape).filter((key) => !page.includes(`| \`${key}`))).toEqual([]);
});
