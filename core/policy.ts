// What a policy leaves of a value that a layer asks for.
import { MEASURE_NAMES, type Policy } from "./config.ts";
import { ADD_ONS, COST_TIERS, type CostTier, OWN, type Target, TARGET_POLICY_KEYS, TargetPolicy } from "./target.ts";
import { alternativesOf, nameMatcher } from "./globs.ts";
import { fold } from "./text.ts";
import { SEVERITIES, type Severity } from "./verdict.ts";

const LISTS = ["clis", "providers", "models"] as const;

/** For each of a policy's lists, the names that a target goes by. One that is left out is not known yet. */
export type TargetNames = Partial<Record<(typeof LISTS)[number], string[]>>;

/** Where the first of `globs` that matches one of `names` is, or -1. */
function placeIn(globs: string[], names: string[]): number {
  const isMatch = (glob: string): boolean => names.map(fold).some(nameMatcher(glob));
  return globs.findIndex((glob) => alternativesOf(fold(glob))?.some(isMatch));
}

/** Why a policy does not allow these names, if that is so. */
export function namesObjection(names: TargetNames, policies: TargetPolicy[]): string | undefined {
  for (const policy of policies) {
    for (const list of LISTS) {
      const own = names[list];
      const [allowed, blocked] = [policy[list], policy.blocked?.[list]];
      if (!own || !(allowed ?? blocked?.length)) continue;
      // Left to itself, a CLI could choose any model.
      if (own.length === 0)
        return `it names no model, and \`policy.${allowed ? "" : "blocked."}models\` allows only some`;
      if (allowed && placeIn(allowed, own) < 0) {
        return `\`policy.${list}\` does not ${list === "models" ? "allow" : "list"} ${own[0]}`;
      }
      if (blocked && placeIn(blocked, own) >= 0) return `\`policy.blocked.${list}\` holds ${own[0]}`;
    }
  }
  return undefined;
}

export function tierObjection(tier: CostTier | undefined, policies: TargetPolicy[]): string | undefined {
  for (const { max_cost_tier: most } of policies) {
    if (!most || (tier && COST_TIERS.indexOf(tier) <= COST_TIERS.indexOf(most))) continue;
    return `\`policy.max_cost_tier\` is ${most}, and ${tier ? `its tier is ${tier}` : "it states no `cost_tier`"}`;
  }
  return undefined;
}

/** The preferred ones first, and otherwise in the order given. The nearest layer counts most. */
export function byPreference<Item extends { names: TargetNames }>(items: Item[], policies: TargetPolicy[]): Item[] {
  let sorted = items;
  for (const { preferred } of policies) {
    for (const list of LISTS.toReversed()) {
      const globs = preferred?.[list] ?? [];
      const rank = ({ names }: Item): number => {
        const place = placeIn(globs, names[list] ?? []);
        return place < 0 ? globs.length : place;
      };
      sorted = sorted.toSorted((one, other) => rank(one) - rank(other));
    }
  }
  return sorted;
}

/**
 * The target as every policy lets it run, or the reason why it cannot. What turns on its provider is left to the
 * worker, which knows the job's logins.
 */
export function targetWithin(target: Target, policies: TargetPolicy[]): Target | string {
  const { cli, model, provider = [OWN], cost_tier: tier } = target;
  const refusals = provider.map((name) =>
    name === OWN || name === ADD_ONS ? undefined : namesObjection({ providers: [name] }, policies),
  );
  const reason =
    namesObjection({ clis: [cli], models: model ? [model] : undefined }, policies) ??
    (tier && tierObjection(tier, policies)) ??
    (refusals.every(Boolean) ? refusals[0] : undefined);
  if (reason) return reason;
  const unnamed = !model && provider.includes(OWN) && namesObjection({ models: [] }, policies);
  return unnamed && namedModels(policies).length === 0 ? unnamed : target;
}

/** What a target without a model may use in place of its CLI's default. */
export function namedModels(policies: TargetPolicy[]): string[] {
  const names = policies.flatMap(({ models = [] }) => models);
  return names.filter((name) => !/[*?{]/.test(name) && !namesObjection({ models: [name] }, policies));
}

export function boundsTargets(policy: TargetPolicy): boolean {
  return Object.keys(TARGET_POLICY_KEYS).some((key) => key in policy);
}

/** Each that is left carries the policies, so that the worker can hold its providers and models to them. */
export function targetsWithin(targets: Target[], policies: TargetPolicy[]): Target[] {
  const stated = policies.filter(boundsTargets).map((policy) => TargetPolicy.parse(policy));
  return targets.flatMap((target) => {
    const within = targetWithin(target, stated);
    if (typeof within === "string") return [];
    return stated.length > 0 ? { ...within, policies: stated } : within;
  });
}

/** Whether all that `entry` opens is opened by `allowed` too. Without a port, an entry means 80 and 443. */
function covers(allowed: string, entry: string): boolean {
  const [host = "", port] = allowed.split(":");
  const [asked = "", askedPort] = entry.split(":");
  const hasPort = port === askedPort || (!port && (askedPort === "80" || askedPort === "443"));
  return hasPort && (host.startsWith("*.") ? asked.endsWith(host.slice(1)) : host === asked);
}

export interface Bound {
  /** Of the value, in a config and in a lower policy alike. */
  path: string[];
  /** The key of the policy that sets the bound. */
  by: string;
  tighten: (value: unknown, policy: Policy) => unknown;
}

function bound<Value>(path: string, tighten: (value: Value, policy: Policy) => Value, by = path): Bound {
  return { path: path.split("."), by, tighten: (value, policy) => tighten(value as Value, policy) };
}

const hosts = (entries: string[], { network }: Policy): string[] =>
  entries.filter((entry) => network?.allow?.some((allowed) => covers(allowed, entry)) ?? true);

/** Only the sandbox enforces a bound on the network. */
const boundsNetwork = ({ network }: Policy): boolean =>
  Boolean(network?.allow) || network?.registries === false || network?.web === false;

export const BOUNDS: Bound[] = [
  ...MEASURE_NAMES.flatMap((name) => [
    bound<number>(`budget.${name}`, (asked, { budget }) => Math.min(asked, budget?.[name] ?? asked)),
    bound<number>(`budget.daily.${name}`, (asked, { budget }) => Math.min(asked, budget?.daily?.[name] ?? asked)),
  ]),
  bound<string>("gate.scope", (scope, { gate }) => (gate?.scope === "all" ? "all" : scope)),
  bound<Severity>(
    "gate.block_on",
    (asked, { gate }) => SEVERITIES.find((severity) => severity === asked || severity === gate?.block_on) ?? asked,
  ),
  bound("network.allow", hosts),
  bound("network.web_fetch", hosts, "network.allow"),
  bound<Record<string, unknown>>(
    "registries",
    (asked, policy) => Object.fromEntries(Object.entries(asked).filter(([host]) => hosts([host], policy).length > 0)),
    "network.allow",
  ),
  bound<boolean>("network.registries", (on, { network }) => on && network?.registries !== false),
  bound<boolean>("network.web", (on, { network }) => on && network?.web !== false),
  bound<boolean>("sandbox", (on, { sandbox }) => on || sandbox === true),
  bound<boolean>("sandbox", (on, policy) => on || (policy.sandbox !== false && boundsNetwork(policy)), "network"),
  // Not `providers`, which in a config is no list of names.
  ...(["clis", "models"] as const).map((list) =>
    bound<string[]>(list, (asked, policy) =>
      asked.filter((name) => !namesObjection({ [list]: [name] }, [{ [list]: policy[list] }])),
    ),
  ),
  bound<CostTier>("max_cost_tier", (asked, policy) => (tierObjection(asked, [policy]) ? policy.max_cost_tier! : asked)),
];
