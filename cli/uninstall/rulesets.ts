// With the hub gone nothing could merge past a required gate, so this comes first.
import { GATE, LEDGER_BRANCH } from "../../core/names.ts";
import { asNoRules, gateRequirements, type StoredRuleset } from "../../app/read/branch-rules.ts";
import type { Site } from "../doctor/site.ts";
import { UserError } from "../user-error.ts";
import type { Step } from "./step.ts";

type Rules = NonNullable<StoredRuleset["rules"]>;

/** By what they do and not by name: people rename them, and add checks of their own. */
export async function rulesetSteps(site: Site): Promise<Step[]> {
  const { octokit, at, url, defaultBranch, rules } = site;
  const { repos } = octokit.rest;
  for (const branch of new Set([defaultBranch, rules.config.base || defaultBranch])) {
    const foreign = (await gateRequirements(site, branch)).find((each) => !each.ruleset || each.isInherited);
    if (!foreign) continue;
    const place = foreign.ruleset
      ? `the organisation's ruleset at ${url}/rules/${foreign.ruleset}`
      : `its branch protection rule at ${url}/settings/branches`;
    throw new UserError(
      `${branch} requires ${GATE} through ${place}. Take it out there first, or nothing could merge.`,
    );
  }

  const query = { ...at, includes_parents: false, per_page: 100 };
  const steps: Step[] = [];
  for (const { id } of await octokit.paginate(repos.getRepoRulesets, query).catch(asNoRules)) {
    const place = { ...at, ruleset_id: id };
    const { name, conditions, rules: all = [] } = (await repos.getRepoRuleset(place)).data;
    const kept = withoutGate(all);
    const isLedgers = conditions?.ref_name?.include?.join() === `refs/heads/${LEDGER_BRANCH}`;
    if (!isLedgers && JSON.stringify(kept) === JSON.stringify(all)) continue;
    steps.push(
      isLedgers || kept.length === 0
        ? { what: `Delete the ruleset "${name}"`, run: () => repos.deleteRepoRuleset(place) }
        : {
            what: `Take ${GATE} out of the ruleset "${name}"`,
            run: () => repos.updateRepoRuleset({ ...place, rules: kept }),
          },
    );
  }
  return steps;
}

function withoutGate(rules: Rules): Rules {
  return rules.flatMap((rule): Rules => {
    if (rule.type !== "required_status_checks" || !rule.parameters) return [rule];
    const all = rule.parameters.required_status_checks;
    const required_status_checks = all.filter(({ context }) => context !== GATE);
    if (required_status_checks.length === all.length) return [rule];
    const parameters = { ...rule.parameters, required_status_checks };
    return required_status_checks.length > 0 ? [{ ...rule, parameters }] : [];
  });
}
