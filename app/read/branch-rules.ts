// The rules that GitHub enforces on a branch, from whichever ruleset or branch protection they come.
import { GATE } from "../../core/names.ts";
import { statusOf, unless } from "../github/errors.ts";
import type { Reach } from "../github/remote.ts";

type Connection = Pick<Reach, "octokit" | "at">;
type Repos = Connection["octokit"]["rest"]["repos"];
export type BranchRule = Awaited<ReturnType<Repos["getBranchRules"]>>["data"][number];
export type StoredRuleset = Awaited<ReturnType<Repos["getRepoRuleset"]>>["data"];

export interface GateRequirement {
  /** Undefined for a classic branch protection rule. */
  ruleset?: number;
  isInherited?: boolean;
  /** The App that it must come from, if it is pinned. */
  source?: number;
}

/** A private repository on the free plan has no rulesets, and GitHub refuses even to list them. */
export function asNoRules(error: unknown): never[] {
  if (statusOf(error) === 403 && /upgrade to github/i.test(String(error))) return [];
  throw error;
}

export function branchRules({ octokit, at }: Connection, branch: string): Promise<BranchRule[]> {
  return octokit.paginate(octokit.rest.repos.getBranchRules, { ...at, branch, per_page: 100 }).catch(asNoRules);
}

export async function gateRequirements(connection: Connection, branch: string): Promise<GateRequirement[]> {
  const { octokit, at } = connection;
  const [rules, found] = await Promise.all([
    branchRules(connection, branch),
    unless([404], octokit.rest.repos.getBranch({ ...at, branch })),
  ]);
  const classic = found?.data.protection.required_status_checks;
  const checks = classic?.enforcement_level === "off" ? [] : (classic?.checks ?? []);
  return [
    ...rules.flatMap((rule) =>
      ((rule.type === "required_status_checks" && rule.parameters?.required_status_checks) || [])
        .filter(({ context }) => context === GATE)
        .map(({ integration_id }) => ({
          ruleset: rule.ruleset_id,
          isInherited: rule.ruleset_source_type !== "Repository",
          source: integration_id ?? undefined,
        })),
    ),
    // -1 stands for any App.
    ...checks
      .filter(({ context }) => context === GATE)
      .map(({ app_id }) => ({ source: app_id && app_id > 0 ? app_id : undefined })),
  ];
}
