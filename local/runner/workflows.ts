import {
  convertWorkflowTemplate,
  NoOperationTraceWriter,
  parseWorkflow,
  type WorkflowTemplate,
} from "@actions/workflow-parser";
import { LRUCache } from "lru-cache";
import type { Commit } from "../git/commits.ts";
import { findEntry, MODE, readFileAt, readTree } from "../git/trees.ts";
import { defaultCommit, WORKFLOWS_FOLDER } from "../model/commits.ts";
import type { Repository, Run, Workflow } from "../model/records.ts";
import { Refusal } from "../model/refusal.ts";
import { workflowAt } from "../model/runs.ts";
import type { World } from "../model/world.ts";
import { field, type Token, written } from "./expressions.ts";

const MAX_INPUTS = 25;
const MAX_INPUT_LENGTH = 65_535;

export interface Definition {
  root: Token;
  template: WorkflowTemplate | undefined;
  errors: string[];
}

const definitions = new LRUCache<string, Promise<Definition>>({
  max: 50,
  memoMethod: async (content) => {
    const { context, value: root } = parseWorkflow({ name: "workflow", content }, new NoOperationTraceWriter());
    const template = root && (await convertWorkflowTemplate(context, root));
    return { root, template, errors: context.errors.getErrors().map((error) => error.message) };
  },
});

export async function readDefinition(repo: Repository, commit: Commit, path: string): Promise<Definition> {
  return definitions.memo((await readFileAt(repo.git, commit.tree, path))?.toString() ?? "");
}

export interface WorkflowFile extends Definition {
  path: string;
  name: string;
}

export async function workflowFiles(repo: Repository, commit: Commit): Promise<WorkflowFile[]> {
  const folder = await findEntry(repo.git, commit.tree, WORKFLOWS_FOLDER);
  const files = folder?.mode === MODE.tree ? await readTree(repo.git, folder.sha) : [];
  const paths = files.filter((file) => /\.ya?ml$/.test(file.path)).map((file) => `${WORKFLOWS_FOLDER}/${file.path}`);
  return Promise.all(
    paths.map(async (path) => {
      const definition = await readDefinition(repo, commit, path);
      return { ...definition, path, name: written(field(definition.root, "name")) || path };
    }),
  );
}

/** The workflows on the default branch, which are the only ones that can be dispatched. */
export async function currentWorkflows(world: World, repo: Repository): Promise<Workflow[]> {
  const files = await workflowFiles(repo, await defaultCommit(repo));
  return files.map(({ path, name }) => workflowAt(world, repo, path, name));
}

/** The inputs of a run, with defaults and types applied. Refuses what GitHub refuses at dispatch. */
export function dispatchInputs({ template, errors }: Definition, given: Run["inputs"]): Run["inputs"] {
  if (errors.length > 0) throw new Refusal(422, `Invalid Argument - failed to parse workflow: ${errors.join(", ")}`);
  const trigger = template?.events.workflow_dispatch;
  if (!trigger) throw new Refusal(422, "Workflow does not have 'workflow_dispatch' trigger");
  const declared = trigger.inputs ?? {};
  if (Object.keys(declared).length > MAX_INPUTS) {
    throw new Refusal(422, `You may only define up to ${MAX_INPUTS} inputs for a workflow_dispatch event`);
  }
  if (JSON.stringify(given).length > MAX_INPUT_LENGTH) throw new Refusal(422, "inputs are too large.");
  const unexpected = Object.keys(given).filter((name) => !Object.hasOwn(declared, name));
  if (unexpected.length > 0) throw new Refusal(422, `Unexpected inputs provided: ${JSON.stringify(unexpected)}`);

  const inputs: Run["inputs"] = {};
  for (const [name, input] of Object.entries(declared)) {
    const value = String(given[name] ?? "") || String(input.default ?? "");
    const isBoolean = String(input.type) === "boolean";
    const allowed = isBoolean ? ["true", "false"] : input.options;
    if (value === "" && input.required) throw new Refusal(422, `Required input '${name}' not provided`);
    if (value !== "" && allowed?.includes(value) === false) {
      throw new Refusal(422, `Provided value '${value}' for input '${name}' not in the list of allowed values`);
    }
    inputs[name] = isBoolean ? value === "true" : value;
  }
  return inputs;
}
