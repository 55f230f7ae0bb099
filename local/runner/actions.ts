import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { NoOperationTraceWriter } from "@actions/workflow-parser";
import { parseAction } from "@actions/workflow-parser/actions/action-parser";
import { entries, field, type Scope, text, written } from "./expressions.ts";

export interface NodeAction {
  main: string;
  post?: { script: string; condition: string };
  /** The INPUT_ variables. */
  env: Record<string, string>;
  unexpectedInputs: string[];
}

/** Reads the action in `dir` and applies its defaults to the inputs that a step gives. */
export async function loadAction(dir: string, given: Record<string, string>, scope: Scope): Promise<NodeAction> {
  const name = (await readdir(dir).catch(() => [])).find((file) => /^action\.ya?ml$/.test(file));
  if (!name) throw new Error(`Can't find 'action.yml' under '${dir}'. Did you forget to run actions/checkout first?`);
  const content = await readFile(join(dir, name), "utf8");
  const { context, value: root } = parseAction({ name, content }, new NoOperationTraceWriter());
  const errors = context.errors.getErrors().map((error) => error.message);
  if (errors.length > 0) throw new Error(`Failed to load ${join(dir, name)}: ${errors.join(", ")}`);

  const runs = (key: string): string => written(field(root, "runs", key));
  if (runs("using") !== "node24") throw new Error(`This runner runs only node24 actions, not '${runs("using")}'.`);
  const variable = (input: string): string => `INPUT_${input.replaceAll(" ", "_").toUpperCase()}`;
  const defaults = Object.fromEntries(
    entries(field(root, "inputs")).map(([input, spec]) => [variable(input), text(field(spec, "default"), scope)]),
  );
  const condition = runs("post-if").replaceAll(/^\$\{\{|}}$/g, "") || "always()";
  return {
    main: join(dir, runs("main")),
    post: runs("post") ? { script: join(dir, runs("post")), condition } : undefined,
    env: {
      ...defaults,
      ...Object.fromEntries(Object.entries(given).map(([input, value]) => [variable(input), value])),
    },
    unexpectedInputs: Object.keys(given).filter((input) => !(variable(input) in defaults)),
  };
}
