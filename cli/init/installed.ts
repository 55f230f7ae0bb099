// What an earlier `init` left in a repository, and the choices that it was run with.
import { parseDocument, stringify } from "yaml";
import * as z from "zod";
import { WORKFLOW_PATH } from "../../core/names.ts";
import { isMapping, parseYaml } from "../../core/yaml.ts";
import packageJson from "../../package.json" with { type: "json" };
import { APP_SECRETS, LOCK_PATH, type WorkflowOptions, workflowText } from "../installation.ts";
import { UserError } from "../user-error.ts";
import { isActionStep } from "../workflow/merge.ts";
import { readText } from "./files.ts";

const Lock = z.object({
  version: z.string(),
  app_id: z.int().optional(),
  /** Set when the workflow has values from another repository's config, to the digest of this one's own. */
  inherits: z.string().optional(),
  workflow: z.string().refine((text) => choicesIn(text) !== undefined),
});
export type Lock = z.infer<typeof Lock>;

export type Choices = Pick<WorkflowOptions, "mode" | "hubUrl" | "uses" | "withApp">;

export interface Installed {
  lock?: Lock;
  choices?: Choices;
  /** The workflow as it is, and as it would be without the user's edits. */
  workflow?: { text: string; base: string };
}

export function readInstalled(root: string): Installed {
  const lock = readLock(root);
  const text = readText(root, WORKFLOW_PATH);
  const locked = lock && choicesIn(lock.workflow);
  if (!text?.trim()) return { lock, choices: locked };
  const parsed = parseYaml(text);
  if ("message" in parsed) {
    throw new UserError(`${WORKFLOW_PATH}:${parsed.line}: ${parsed.message} Nothing was changed.`);
  }
  const choices = choicesIn(text);
  if (!choices) {
    const advice = "Rename it, or delete it to have it written afresh. Nothing was changed.";
    throw new UserError(`${WORKFLOW_PATH} has no job \`work\` with Questline's step. ${advice}`);
  }
  return { lock, choices, workflow: { text, base: lock?.workflow ?? workflowText(choices) } };
}

export function lockText(lock: Omit<Lock, "version">): string {
  const head = "# Written by `questline init`, which tells your edits to the workflow by what differs from this.\n";
  return head + stringify({ version: packageJson.version, ...lock }, { lineWidth: 0 });
}

export function lockIn(text: string): Lock | undefined {
  return Lock.safeParse(valueOf(text.replaceAll("\r\n", "\n"))).data;
}

function readLock(root: string): Lock | undefined {
  const text = readText(root, LOCK_PATH);
  if (text === undefined) return undefined;
  const lock = lockIn(text);
  if (!lock) throw new UserError(`${LOCK_PATH} is damaged. Restore it from git, or delete it. Nothing was changed.`);
  if (new Intl.Collator("en", { numeric: true }).compare(lock.version, packageJson.version) > 0) {
    throw new UserError(
      `Questline ${lock.version} is installed here, and this command is ${packageJson.version}. Upgrade the command, or delete ${LOCK_PATH} to go back.`,
    );
  }
  return lock;
}

export function valueOf(text: string): unknown {
  return "message" in parseYaml(text) ? undefined : parseDocument(text).toJS();
}

const Workflow = z.object({
  jobs: z.looseObject({ work: z.object({ steps: z.array(z.unknown()) }) }),
});

/** Read from the workflow itself, where the user or Dependabot may have changed them. */
export function choicesIn(text: string): Choices | undefined {
  const jobs = Workflow.safeParse(valueOf(text)).data?.jobs;
  const step = jobs?.work.steps.find(isActionStep);
  if (typeof step?.uses !== "string") return undefined;
  const hubUrl = isMapping(step.with) && typeof step.with.hub === "string" ? step.with.hub : undefined;
  return {
    mode: hubUrl ? "app" : "actions",
    hubUrl,
    uses: step.uses.startsWith("./") ? undefined : step.uses,
    withApp: APP_SECRETS.every((name) => JSON.stringify(jobs).includes(`secrets.${name}`)),
  };
}
