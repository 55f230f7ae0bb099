// What a repository needs for Questline: the workflow, the Action and two rulesets.
import { readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { SECRET_NAMES } from "../agents/adapters/index.ts";
import { ACTION_PATH, GATE, LEDGER_BRANCH, WORKFLOW_PATH } from "../core/names.ts";
import { ACTION_DIR } from "./assets.ts";

const CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1";
const ADMIN_ROLE = 5;

/** `secrets` are those that agents' files name. */
export function workflowText(hubUrl: string, secrets: string[] = []): string {
  return `name: Questline
# The hub finds its runs by the attempt at the end of this name.
run-name: Questline \${{ inputs.attempt }}

on:
  workflow_dispatch:
    inputs:
      attempt:
        description: Set by the hub
        required: true
        type: string

permissions: {}

jobs:
  work:
    runs-on: ubuntu-24.04
    permissions:
      contents: read # fetch the code
      id-token: write # prove to the hub which run this is
    steps:
      - uses: ${CHECKOUT}
        with:
          sparse-checkout: ${ACTION_PATH}
          persist-credentials: false
      - uses: ./${ACTION_PATH}
        with:
          hub: ${hubUrl}
          attempt: \${{ inputs.attempt }}
        env:
${[...new Set([...SECRET_NAMES, ...secrets])].map((name) => `          ${name}: \${{ secrets.${name} }}\n`).join("")}`;
}

/** Every file below `dir`, by its path from there. */
export async function filesIn(dir: string, prefix = ""): Promise<Record<string, Buffer>> {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    await Promise.all(paths.map(async (path) => [prefix + relative(dir, path), await readFile(path)] as const)),
  );
}

export async function installationFiles(
  hubUrl: string,
  { action, secrets }: { action?: Record<string, string | Buffer>; secrets?: string[] } = {},
): Promise<Record<string, string | Buffer>> {
  return {
    [WORKFLOW_PATH]: workflowText(hubUrl, secrets),
    ...(action ?? (await filesIn(ACTION_DIR, `${ACTION_PATH}/`))),
  };
}

/** Admins keep a bypass of both, for a hotfix while the hub is down and to restore a ledger. */
export function rulesets(appId: number): object[] {
  const admins = { actor_type: "RepositoryRole", actor_id: ADMIN_ROLE, bypass_mode: "always" };
  const common = { target: "branch", enforcement: "active" };
  const required = {
    strict_required_status_checks_policy: false,
    required_status_checks: [{ context: GATE, integration_id: appId }],
  };
  return [
    {
      name: "Questline gate",
      ...common,
      conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
      bypass_actors: [admins],
      rules: [{ type: "required_status_checks", parameters: required }],
    },
    {
      name: "Questline ledger",
      ...common,
      conditions: { ref_name: { include: [`refs/heads/${LEDGER_BRANCH}`], exclude: [] } },
      bypass_actors: [admins, { actor_type: "Integration", actor_id: appId, bypass_mode: "always" }],
      rules: ["creation", "update", "deletion", "non_fast_forward"].map((type) => ({ type })),
    },
  ];
}
