// The manual against the schemas.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ConfigFile, readConfig } from "../../core/config-file.ts";
import { valueAt } from "../../core/settings-file.ts";

const page = readFileSync("docs/configuration.md", "utf8");
const { properties } = JSON.parse(readFileSync("schemas/config.schema.json", "utf8"));
const DEFAULTS = ConfigFile.parse({});
/** Each of their keys has a row. The other mappings have one row, and their own section or page. */
const SECTIONS = ["gate", "network", "pull_request"];

const codeIn = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
const rows = /^\| Key \| Default .*\n.*\n((?:\|.*\n)+)/m
  .exec(page)![1]
  .trim()
  .split("\n")
  .flatMap((line) => {
    const [, names, stated, meaning] = line.split(/(?:^| )\|(?: |$)/);
    const keys = codeIn(names).map((key) => key.replace(/\.[A-Z]+$/, ""));
    const each = stated.split(", ");
    const isSplit = keys.length > 1 && each.length === keys.length;
    return keys.map((key, index) => ({ key, stated: isSplit ? each[index] : stated, meaning }));
  });
const schemaOf = (key: string) => key.split(".").reduce((parent, name) => parent?.properties?.[name], { properties });

test("the configuration page has a row for each key of the schema, and for no other", () => {
  const keys = Object.keys(properties).flatMap((key) =>
    SECTIONS.includes(key) ? Object.keys(properties[key].properties).map((name) => `${key}.${name}`) : key,
  );
  expect(keys.filter((key) => !rows.some((row) => row.key === key))).toEqual([]);
  expect(rows.filter(({ key }) => !schemaOf(key))).toEqual([]);
});

test("each default, range and choice on the configuration page is the schema's", () => {
  const wrong = rows.flatMap(({ key, stated, meaning }) => {
    const value = valueAt(DEFAULTS, key.split("."));
    const { minimum, maximum, enum: choices = [] } = schemaOf(key);
    const isEmpty = value === undefined || value === "" || /^(\[]|\{})$/.test(JSON.stringify(value));
    const literals = /^[\d`]/.test(stated) ? stated.split(", ").map((each) => parse(each.replaceAll("`", ""))) : [];
    const isMapping = typeof value === "object" && !Array.isArray(value);
    const range = /\b(\d+) to (\d+)$/.exec(meaning)?.slice(1).join();
    return [
      !isMapping && JSON.stringify(literals) !== JSON.stringify(isEmpty ? [] : [value].flat()) && `${key}: default`,
      range && range !== `${minimum},${maximum}` && `${key}: range`,
      choices.some((choice) => !codeIn(`${stated} ${meaning}`).includes(choice)) && `${key}: choices`,
    ].filter(Boolean);
  });
  expect(wrong).toEqual([]);
});

test.each(["docs/configuration.md", "docs/setup.md", ".github/questline.yml"])("each config in %s is valid", (file) => {
  const text = readFileSync(file, "utf8");
  const configs = file.endsWith(".md") ? [...text.matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, yaml]) => yaml) : [text];
  expect(configs).not.toEqual([]);
  expect(configs.flatMap((config) => readConfig(file, config, () => []).problems)).toEqual([]);
});
