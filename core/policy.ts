// What a policy leaves of a value that a layer asks for.
import picomatch from "picomatch";
import { MEASURE_NAMES, type Policy, type Target } from "./config.ts";
import { fold } from "./text.ts";
import { SEVERITIES, type Severity } from "./verdict.ts";

function allowsModel({ models }: Policy, model: string): boolean {
  const matches = (glob: string): boolean =>
    fold(glob) === fold(model) || picomatch.isMatch(model, glob, { bash: true, nocase: true, nonegate: true });
  return models?.some(matches) ?? true;
}

/** The target as every policy lets it run, or the reason why it cannot. */
export function targetWithin(target: Target, policies: Policy[]): Target | string {
  if (policies.some(({ clis }) => clis && !clis.includes(target.cli))) {
    return `\`policy.clis\` does not list ${target.cli}`;
  }
  if (policies.every(({ models }) => !models)) return target;
  const isAllowed = (model: string): boolean => policies.every((policy) => allowsModel(policy, model));
  if (target.model) return isAllowed(target.model) ? target : `\`policy.models\` does not allow ${target.model}`;
  // Left to itself, a CLI could choose any model.
  const model = policies.flatMap(({ models = [] }) => models).find((name) => !/[*?{]/.test(name) && isAllowed(name));
  return model ? { ...target, model } : "it names no model, and `policy.models` allows only some";
}

export function targetsWithin(targets: Target[], policies: Policy[]): Target[] {
  return targets.map((target) => targetWithin(target, policies)).filter((target) => typeof target !== "string");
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
  bound<boolean>("network.registries", (on, { network }) => on && network?.registries !== false),
  bound<boolean>("network.web", (on, { network }) => on && network?.web !== false),
  bound<boolean>("sandbox", (on, { sandbox }) => on || sandbox === true),
  bound<boolean>("sandbox", (on, policy) => on || (policy.sandbox !== false && boundsNetwork(policy)), "network"),
  bound<string[]>("clis", (asked, { clis }) => asked.filter((cli) => clis?.includes(cli) ?? true)),
  bound<string[]>("models", (asked, policy) => asked.filter((model) => allowsModel(policy, model))),
];
