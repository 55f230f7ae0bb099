// What `init` offers to change on GitHub. Each offer exists only while that is not yet as it should be.
import { unless } from "../../app/github/errors.ts";
import type { Config } from "../../core/config.ts";
import { GATE, LEDGER_BRANCH } from "../../core/names.ts";
import { fold } from "../../core/text.ts";
import type { Connection } from "../github.ts";
import { APP_ENVIRONMENT, GATE_RULESET, gateRuleset, labels, LEDGER_RULESET, ledgerRuleset } from "../installation.ts";
import type { Settled } from "./options.ts";

export interface Offer {
  /** A sentence in the imperative, without its full stop. */
  what: string;
  /** What to know before saying yes. */
  caution?: string;
  /** `--yes` does not answer this one. */
  isGate?: boolean;
  accept(): Promise<unknown>;
}

export interface Situation extends Settled, Pick<Connection, "octokit" | "at"> {
  config: Config;
  defaultBranch: string;
}

/** A string says why there is no offer, though something is missing. */
type Finder = (situation: Situation) => Promise<Offer | string | undefined>;

const NEEDS_APP_ID = "Run this again with --app-id and the App ID from your App's settings page.";

/** By what each is about, in the order of asking. */
export const OFFERS: Record<string, Finder> = {
  "the labels": labelsOffer,
  "pull requests by Actions": pullsOffer,
  "the App's environment": environmentOffer,
  "the ledger's ruleset": ledgerOffer,
  "the gate's ruleset": gateOffer,
};

export async function labelsOffer({ octokit, at, config }: Situation): ReturnType<Finder> {
  const present = await octokit.paginate(octokit.rest.issues.listLabelsForRepo, { ...at, per_page: 100 });
  const missing = labels(config).filter((label) => !present.some(({ name }) => fold(name) === fold(label.name)));
  if (missing.length === 0) return undefined;
  return {
    what: `Create the label${missing.length > 1 ? "s" : ""} ${missing.map(({ name }) => `\`${name}\``).join(" and ")}`,
    async accept() {
      for (const label of missing) await octokit.rest.issues.createLabel({ ...at, ...label });
    },
  };
}

export function hasOnlyJobToken({ mode, withApp }: Settled): boolean {
  return mode === "actions" && !withApp;
}

export async function pullsOffer(situation: Situation): ReturnType<Finder> {
  if (!hasOnlyJobToken(situation)) return undefined;
  const { at, octokit } = situation;
  const { data } = await octokit.rest.actions.getGithubActionsDefaultWorkflowPermissionsRepository(at);
  if (data.can_approve_pull_request_reviews) return undefined;
  const wanted = { ...at, ...data, can_approve_pull_request_reviews: true };
  return {
    what: "Allow GitHub Actions to create pull requests",
    caution: "GitHub's one setting also lets any workflow approve them. Without it, no quest can open its own.",
    accept: () => octokit.rest.actions.setGithubActionsDefaultWorkflowPermissionsRepository(wanted),
  };
}

/** Left to the first run, GitHub would create it open to every branch. */
export async function environmentOffer({ octokit, at, withApp, defaultBranch }: Situation): ReturnType<Finder> {
  if (!withApp) return undefined;
  const { repos } = octokit.rest;
  const environment = { ...at, environment_name: APP_ENVIRONMENT };
  const policy = (await unless([404], repos.getEnvironment(environment)))?.data.deployment_branch_policy;
  const listed = policy?.custom_branch_policies ? await repos.listDeploymentBranchPolicies(environment) : undefined;
  const branches = listed?.data.branch_policies.map(({ name }) => name) ?? [];
  if (branches.length > 0 && branches.every((name) => name === defaultBranch)) return undefined;
  if (policy?.protected_branches || branches.length > 0) {
    return `Other branches than ${defaultBranch} can use the environment \`${APP_ENVIRONMENT}\`, and so the App's key. Limit it in Settings → Environments.`;
  }
  return {
    what: `Keep an environment \`${APP_ENVIRONMENT}\` for the App's key, which only ${defaultBranch} can use`,
    async accept() {
      const deployment_branch_policy = { protected_branches: false, custom_branch_policies: true };
      await repos.createOrUpdateEnvironment({ ...environment, deployment_branch_policy });
      await repos.createDeploymentBranchPolicy({ ...environment, name: defaultBranch, type: "branch" });
    },
  };
}

async function ledgerOffer(situation: Situation): ReturnType<Finder> {
  const { octokit, at, appId } = situation;
  const present = await rulesetNamed(situation, LEDGER_RULESET);
  const place = present && { ...at, ruleset_id: present.id };
  if (hasOnlyJobToken(situation)) {
    const what = `Delete the ruleset "${LEDGER_RULESET}", which would keep a hub with no App from saving its ledger`;
    return place && { what, accept: () => octokit.rest.repos.deleteRepoRuleset(place) };
  }
  if (appId === undefined) return present ? undefined : `Any writer can push to ${LEDGER_BRANCH}. ${NEEDS_APP_ID}`;
  if (!place)
    return {
      what: `Reserve the branch ${LEDGER_BRANCH} for the App`,
      accept: creating(situation, ledgerRuleset(appId)),
    };
  // GitHub shows them only to those who may change them.
  const actors = present.bypass_actors;
  if (!actors || actors.some((each) => each.actor_type === "Integration" && each.actor_id === appId)) return undefined;
  const bypass_actors = [...actors, { actor_type: "Integration", actor_id: appId, bypass_mode: "always" } as const];
  return {
    what: `Let App ${appId} write to ${LEDGER_BRANCH}`,
    accept: () => octokit.rest.repos.updateRepoRuleset({ ...place, bypass_actors }),
  };
}

async function gateOffer(situation: Situation): ReturnType<Finder> {
  const { octokit, at, defaultBranch } = situation;
  const present = await rulesetNamed(situation, GATE_RULESET);
  // Each GitHub Enterprise Server gives Actions an id of its own.
  const source = hasOnlyJobToken(situation)
    ? (await octokit.rest.apps.getBySlug({ app_slug: "github-actions" })).data?.id
    : situation.appId;
  if (source === undefined)
    return present ? undefined : `The gate is not required, so it is only advice. ${NEEDS_APP_ID}`;
  if (!present) {
    return {
      what: `Require ${GATE} before anything merges into ${defaultBranch}`,
      caution: "It holds back every pull request, so you may want to watch it first. Admins keep a bypass.",
      isGate: true,
      accept: creating(situation, gateRuleset(source)),
    };
  }
  const { id: ruleset_id, rules = [] } = present;
  const stale = rules
    .flatMap((rule) => (rule.type === "required_status_checks" && rule.parameters?.required_status_checks) || [])
    .filter(({ context, integration_id }) => context === GATE && integration_id !== source);
  if (stale.length === 0) return undefined;
  for (const check of stale) check.integration_id = source;
  return {
    what: `Take the required ${GATE} only from ${hasOnlyJobToken(situation) ? "GitHub Actions" : `App ${source}`}`,
    accept: () => octokit.rest.repos.updateRepoRuleset({ ...at, ruleset_id, rules }),
  };
}

function creating({ octokit, at }: Situation, data: object): Offer["accept"] {
  return () => octokit.request(`POST /repos/${at.owner}/${at.repo}/rulesets`, { data });
}

type Stored = Awaited<ReturnType<Connection["octokit"]["rest"]["repos"]["getRepoRuleset"]>>["data"];

async function rulesetNamed({ octokit, at }: Situation, name: string): Promise<Stored | undefined> {
  const { repos } = octokit.rest;
  const all = await octokit.paginate(repos.getRepoRulesets, { ...at, includes_parents: false, per_page: 100 });
  const ruleset_id = all.find((each) => each.name === name)?.id;
  return ruleset_id === undefined ? undefined : (await repos.getRepoRuleset({ ...at, ruleset_id })).data;
}
