// What a repository needs for Questline: the workflow, the Action, labels and rulesets.
import { readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { ACTIONS_APP } from "../app/github/remote.ts";
import type { Config } from "../core/config.ts";
import { ACTION_PATH, CLOCK_PATH, GATE, LEDGER_BRANCH, needsYouLabel, WORKFLOW_PATH } from "../core/names.ts";
import { ACTION_DIR } from "./assets.ts";
import { actionsWorkflow, CLOCK_WORKFLOW } from "./workflow/actions-mode.ts";
import { appWorkflow } from "./workflow/app-mode.ts";
import type { Mode, WorkflowOptions } from "./workflow/work-job.ts";

export { APP_ENVIRONMENT, APP_SECRETS } from "./workflow/actions-mode.ts";
export type { Mode, WorkflowOptions };

/** The workflow as `init` last generated it. What differs in the real one is the user's, and an upgrade keeps it. */
export const LOCK_PATH = ".github/questline/workflow.lock";
export const GATE_RULESET = "Questline gate";
export const LEDGER_RULESET = "Questline ledger";

export const ADMIN_ROLE = 5;

export function workflowText(options: WorkflowOptions): string {
  return options.mode === "app" ? appWorkflow(options) : actionsWorkflow(options);
}

/** Every file below `dir`, by its path from there. */
export async function filesIn(dir: string, prefix = ""): Promise<Record<string, Buffer>> {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    await Promise.all(paths.map(async (path) => [prefix + relative(dir, path), await readFile(path)] as const)),
  );
}

/** With two files that overrule the repository's own settings. npm would leave the first out of a package. */
export async function actionFiles(): Promise<Record<string, Buffer>> {
  return {
    ...(await filesIn(ACTION_DIR, `${ACTION_PATH}/`)),
    [`${ACTION_PATH}/.gitignore`]: Buffer.from("!*\n"),
    [`${ACTION_PATH}/.gitattributes`]: Buffer.from("* -text -filter linguist-generated\n"),
  };
}

/** `action` stands in for the built one. */
export async function installationFiles(
  options: WorkflowOptions,
  action?: Record<string, string | Buffer>,
): Promise<Record<string, string | Buffer>> {
  return {
    [WORKFLOW_PATH]: workflowText(options),
    ...(options.mode === "actions" && { [CLOCK_PATH]: CLOCK_WORKFLOW }),
    ...(options.uses ? {} : (action ?? (await actionFiles()))),
  };
}

export interface Label {
  name: string;
  color: string;
  description: string;
}

/** The priority label is left out: many repositories have one for purposes of their own. */
export function labels({ label }: Pick<Config, "label">): Label[] {
  return [
    { name: label, color: "5319e7", description: "Questline's agents take this issue to a pull request" },
    { name: needsYouLabel(label), color: "d93f0b", description: "This quest waits for a person" },
  ];
}

export interface Ruleset {
  name: string;
  target: string;
  enforcement: string;
  conditions: object;
  bypass_actors: object[];
  rules: object[];
}

/** Admins keep a bypass of both rulesets, for a hotfix while the hub is down and to restore a ledger. */
function ruleset(name: string, ref: string, rules: object[], others: object[] = []): Ruleset {
  return {
    name,
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: [ref], exclude: [] } },
    bypass_actors: [{ actor_type: "RepositoryRole", actor_id: ADMIN_ROLE, bypass_mode: "always" }, ...others],
    rules,
  };
}

/** `appId` is the only source that counts. Without one, any writer's status does. */
export function gateRuleset(appId?: number): Ruleset {
  const parameters = {
    strict_required_status_checks_policy: false,
    required_status_checks: [{ context: GATE, integration_id: appId }],
  };
  return ruleset(GATE_RULESET, "~DEFAULT_BRANCH", [{ type: "required_status_checks", parameters }]);
}

export function ledgerRuleset(appId: number): Ruleset {
  const rules = ["creation", "update", "deletion", "non_fast_forward"].map((type) => ({ type }));
  const app = { actor_type: "Integration", actor_id: appId, bypass_mode: "always" };
  return ruleset(LEDGER_RULESET, `refs/heads/${LEDGER_BRANCH}`, rules, [app]);
}

/** With no App there is no ledger ruleset, because none can let GITHUB_TOKEN through. */
export function rulesets(appId?: number): Ruleset[] {
  return appId === undefined ? [gateRuleset(ACTIONS_APP)] : [gateRuleset(appId), ledgerRuleset(appId)];
}
