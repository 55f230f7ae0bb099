// Turns an agent's targets into the (CLI, provider, model) triples that could run one assignment in this job.
import { createHash } from "node:crypto";
import type { Assignment } from "../../core/messages.ts";
import { byPreference, namedModels, namesObjection, type TargetNames, tierObjection } from "../../core/policy.ts";
import { ADD_ONS, type CostTier, OWN, type Target } from "../../core/target.ts";
import { toolsOf } from "../access.ts";
import type { Adapter, Secrets } from "./adapter.ts";
import { vendorOf } from "./credentials.ts";
import { adapterFor, checkTarget, SUPPORTED } from "./index.ts";
import { addOnRoute, ownRoutes, type Route } from "./routes.ts";

export interface Choice {
  /** `cli/provider/model`. */
  key: string;
  adapter: Adapter;
  /** With the chosen model. */
  target: Target;
  /** One, except that a generic adapter's own login is every key of the job. */
  routes: Route[];
  /** Unknown for a program that may use any key. */
  vendor?: string;
  names: TargetNames;
}

/** In order of preference, and a line for each that does not qualify. */
export function candidatesFor(assignment: Assignment, secrets: Secrets): { candidates: Choice[]; unfit: string[] } {
  const { targets } = assignment.agent;
  const found = new Map<string, Choice>();
  const unfit = new Set<string>();
  for (const target of targets) {
    const adapter = adapterFor(target);
    const reason = adapter ? obstacle(adapter, target, assignment) : `it is not supported. Use ${SUPPORTED}`;
    for (const each of adapter && !reason
      ? expand(adapter, target, assignment, secrets)
      : [`${target.cli}: ${reason}.`]) {
      if (typeof each === "string") unfit.add(each);
      else if (!found.has(each.key)) found.set(each.key, each);
    }
  }
  return { candidates: byPreference([...found.values()], targets[0]?.policies ?? []), unfit: [...unfit] };
}

function obstacle(adapter: Adapter, target: Target, assignment: Assignment): string | undefined {
  if (target.enabled === false) return "it is not `enabled`";
  const has = [...adapter.capabilities, ...(target.capabilities ?? [])];
  const lacking = assignment.capabilities.filter((capability) => !has.includes(capability));
  if (lacking.length > 0) {
    return `it lacks ${lacking.join(", ")}, which this quest requires. If it can do that, add it to the target's \`capabilities\``;
  }
  return checkTarget(adapter, target)[0]?.message ?? adapter.cannotEnforce?.(toolsOf(assignment), target);
}

function expand(adapter: Adapter, target: Target, { rules }: Assignment, secrets: Secrets): (Choice | string)[] {
  const providers = new Map(Object.entries(rules.config.providers));
  const make = (routes: Route[], model: string | undefined, tier?: CostTier): Choice | string =>
    candidate(adapter, { ...target, model, cost_tier: tier }, routes);

  function own(): (Choice | string)[] {
    const routes = ownRoutes(adapter, secrets);
    const named = namedModels(target.policies ?? []);
    if (adapter.generic) {
      const isFirst = (route: Route): boolean => route === routes.find(({ vendor }) => vendor === route.vendor);
      const isAllowed = ({ provider }: Route): boolean =>
        !namesObjection({ providers: [provider, OWN] }, target.policies ?? []);
      return [make(routes.filter(isFirst).filter(isAllowed), target.model ?? named[0], target.cost_tier)];
    }
    // A CLI that takes several vendors' keys must not ask one for another's model.
    const isMixed = new Set(adapter.credentials.map(({ vendor }) => vendor)).size > 1;
    const maker = isMixed && vendorOf(target.model ?? "");
    const fits = ({ vendor }: { vendor: string }): boolean => !maker || vendor === maker;
    const modelFor = ({ vendor }: Route): string | undefined =>
      target.model ?? named.find((name) => (vendorOf(name) ?? vendor) === vendor);
    if (routes.some(fits)) return routes.filter(fits).map((route) => make([route], modelFor(route), target.cost_tier));
    const names = adapter.credentials
      .filter(fits)
      .map(({ secret }) => secret)
      .join(" or ");
    if (!names)
      return [`${adapter.cli}: it has no login of its own for ${target.model}. Add a provider that serves it.`];
    return [`${adapter.cli}: it has no key. Add the repository secret ${names}.`];
  }

  function addOn(name: string, isNamed: boolean): (Choice | string)[] {
    const route = addOnRoute(adapter, name, providers, secrets);
    if (typeof route === "string") return [`${adapter.cli}/${name}: ${route}.`];
    const { models, cost_tier: tier } = providers.get(name)!;
    const chosen = (isNamed && target.model) || models.length === 0 ? [target.model] : models;
    return chosen.map((model) => make([route], model, tier ?? (isNamed ? target.cost_tier : undefined)));
  }

  // A gateway that lists no models is there for other providers.
  const isGateway = (name: string): boolean => [...providers.values()].some(({ gateway }) => gateway === name);
  const addOns = [...providers].filter(([name, { models }]) => models.length > 0 || !isGateway(name));
  return (target.provider?.length ? target.provider : adapter.generic ? [OWN] : [OWN, ADD_ONS]).flatMap((name) => {
    if (name === OWN) return own();
    return name === ADD_ONS ? addOns.flatMap(([each]) => addOn(each, false)) : addOn(name, true);
  });
}

function candidate(adapter: Adapter, target: Target, routes: Route[]): Choice | string {
  const { model, argv, version, policies = [] } = target;
  const route = adapter.generic && !routes[0]?.isAddOn ? undefined : routes[0];
  // Two programs are two targets, and so are two versions of a CLI.
  const program = argv ? `-${createHash("sha256").update(JSON.stringify(argv)).digest("hex").slice(0, 6)}` : "";
  const key = [
    `${adapter.cli}${program}${version ? `@${version}` : ""}`,
    route?.provider ?? OWN,
    model ?? "default",
  ].join("/");
  const providers = route?.isAddOn ? [route.provider] : route ? [route.provider, OWN] : undefined;
  const names = { clis: [adapter.cli], providers, models: model ? [model] : [] };
  const needsModel = !model && (adapter.needsModel || (route?.isAddOn && !adapter.generic));
  const reason =
    namesObjection(names, policies) ??
    (route?.gateway && namesObjection({ providers: [route.gateway] }, policies)) ??
    tierObjection(target.cost_tier, policies) ??
    (needsModel &&
      `it has no default model. Give the target a \`model\`${route?.isAddOn ? ", or the provider `models`" : ""}`);
  return reason ? `${key}: ${reason}.` : { key, adapter, target, routes, vendor: route?.vendor, names };
}
