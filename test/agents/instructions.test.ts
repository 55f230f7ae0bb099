import { expect, test } from "vitest";
import { findInstructions } from "../../agents/instructions.ts";
import { ACTION_PATH } from "../../core/names.ts";

test.each([[[]], [["**"]]])("the installed Action's roles are no instructions for the paths %j", async (patterns) => {
  const files = ["lib/AGENTS.md", `${ACTION_PATH}/roles/security/AGENTS.md`];
  const read = async (paths: string[]) => new Map(paths.map((path) => [path, `About ${path}`]));
  const { given, others } = await findInstructions(files, { patterns, changed: [] }, read);
  expect([...given.map(({ path }) => path), ...others]).toEqual(["lib/AGENTS.md"]);
});
