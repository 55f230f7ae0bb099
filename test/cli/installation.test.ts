import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { workflowText } from "../../cli/installation.ts";
import { Config } from "../../core/config.ts";

test("the setup page's workflow is the one that every story runs", () => {
  expect(readFileSync("docs/setup.md", "utf8")).toContain(workflowText("https://questline.example.com"));
});

test("the configuration page has every key", () => {
  const page = readFileSync("docs/configuration.md", "utf8");
  expect(Object.keys(Config.shape).filter((key) => !page.includes(`| \`${key}`))).toEqual([]);
});
