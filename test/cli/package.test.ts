// A package that is installed only because another needs it works here, and may be gone for a user.
import { globSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { expect, test } from "vitest";
import packageJson from "../../package.json" with { type: "json" };

const { dependencies, devDependencies } = packageJson;
const IMPORT = /(?:\bfrom ?|\bimport ?\(?)"((?:@[\w.-]+\/)?\w[\w.-]*)(?:\/[\w./-]+)?"[;) ]/g;

function importsOf(pattern: string) {
  const names = globSync(pattern).flatMap((file) => [...readFileSync(file, "utf8").matchAll(IMPORT)]);
  expect(names).not.toEqual([]);
  return [...new Set(names.map(([, name]) => name!))].filter((name) => !isBuiltin(name));
}

test("each package that the source imports is declared", () => {
  const declared = { ...dependencies, ...devDependencies };
  const imported = importsOf("{action,agents,app,bench,cli,core,local,scripts}/**/*.{ts,tsx}");
  expect(imported.filter((name) => !(name in declared || `@types/${name}` in declared))).toEqual([]);
});

test("the built command, library and types import only what is installed with them", () => {
  expect(importsOf("dist/{cli,library,types}/**/*.{js,ts}").filter((name) => !(name in dependencies))).toEqual([]);
});
