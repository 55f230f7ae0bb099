// Folds config files into the effective config, and records where each value came from.
import { approverIn, type Requirement } from "./config.ts";
import * as z from "zod";
import type { ConfigFile } from "./config-file.ts";
import { Config, DEFAULT_CONFIG, type Policy, type Target } from "./config.ts";
import { BOUNDS, boundsTargets, targetsWithin, targetWithin } from "./policy.ts";
import type { Problem } from "./rules.ts";
import { quoted, type Report, unwrapped, valueAt } from "./settings-file.ts";
import type { Provider } from "./target.ts";
import { isMapping, type Path } from "./yaml.ts";

/** A config file that was read without problems. */
export interface Layer {
  name: "organisation" | "repository";
  /** False for the organisation's file and for any that is extended. */
  isOwn: boolean;
  value: ConfigFile;
  stated: unknown;
  report: Report;
}

export interface Origin {
  layer: "defaults" | Layer["name"] | `${Layer["name"]} policy`;
  file?: string;
  line?: number;
}

export interface Setting {
  /** With dots, such as `gate.scope`. */
  key: string;
  value: unknown;
  /** Several where the layers' values add up. */
  from: Origin[];
}

/** Lists that every layer and policy adds to. */
const ADDED = ["protected_paths", "gate.require"];

function leaves(wrapped: z.core.$ZodType, path: string[]): string[][] {
  const schema = unwrapped(wrapped);
  if (!(schema instanceof z.ZodObject)) return [path];
  return Object.keys(schema.shape).flatMap((key) => leaves(schema.shape[key], [...path, key]));
}

function originOf({ name, report }: Layer, path: Path): Origin {
  const { file, line } = report("warning", path, "");
  return { layer: path[0] === "policy" ? `${name} policy` : name, file, line };
}

export function policiesOf(layers: Layer[]): Policy[] {
  return layers.flatMap(({ value }) => value.policy ?? []);
}

/** Warns of each target that policy rules out. */
export function allowedTargets(targets: Target[], policies: Policy[], report: Report, problems: Problem[]): Target[] {
  for (const [index, target] of targets.entries()) {
    const reason = targetWithin(target, policies);
    if (typeof reason !== "string") continue;
    const message = `The target ${target.cli} is not used: ${reason}. Choose one that the policy allows.`;
    problems.push(report("warning", ["targets", index], message));
  }
  return targetsWithin(targets, policies);
}

/** `layers` go from the organisation's down. */
export function combine(
  layers: Layer[],
  defaultTargets: Target[],
): { config: Config; settings: Setting[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const config = structuredClone(DEFAULT_CONFIG);
  const settings = leaves(Config, []).map((path): Setting => {
    const key = path.join(".");
    // Which repositories a quest may span is each one's own consent.
    const stating = layers.filter(
      ({ stated, isOwn }) => valueAt(stated, path) !== undefined && (isOwn || key !== "repositories"),
    );
    const last = stating.at(-1);
    const setting: Setting = {
      key,
      value: valueAt(last?.value ?? config, path),
      from: [last ? originOf(last, path) : { layer: "defaults" }],
    };
    if (ADDED.includes(key)) Object.assign(setting, added(path, layers));
    else if (last && isMapping(setting.value)) {
      setting.value = Object.assign({}, ...stating.map(({ value }) => valueAt(value, path)));
      setting.from = stating.map((layer) => originOf(layer, path));
      if (key === "providers") keepProviders(setting, layers, problems);
      else clamp(setting, path, last, layers, problems);
    } else if (key === "targets") chooseTargets(setting, last, layers, defaultTargets, problems);
    else clamp(setting, path, last, layers, problems);
    Object.assign(valueAt(config, path.slice(0, -1)) as object, { [path.at(-1) ?? ""]: setting.value });
    return key === "targets" ? { ...setting, value: asWritten(config.targets) } : setting;
  });
  // Every policy applies, so one that is looser than those above it does nothing, which its author should hear.
  for (const [index, layer] of layers.entries()) {
    for (const key of new Set(BOUNDS.map(({ path }) => path.join(".")))) {
      const path = ["policy", ...key.split(".")];
      const value = valueAt(layer.value, path);
      if (value !== undefined) clamp({ key, value, from: [] }, path, layer, layers.slice(0, index), problems);
    }
  }
  return { config, settings, problems };
}

function added(path: string[], layers: Layer[]): Pick<Setting, "value" | "from"> {
  const values = [...(valueAt(DEFAULT_CONFIG, path) as string[])];
  const from: Origin[] = [];
  for (const layer of layers) {
    for (const place of [["policy", ...path], path]) {
      if (valueAt(layer.stated, place) === undefined) continue;
      values.push(...(valueAt(layer.value, place) as string[]));
      from.push(originOf(layer, place));
    }
  }
  const value = new Set(
    path[0] === "gate"
      ? values.map((entry: Requirement) => (typeof entry === "string" ? approverIn(entry) : entry))
      : values,
  );
  const hasDefault = from.length === 0 || (valueAt(DEFAULT_CONFIG, path) as string[]).length > 0;
  return { value: [...value], from: hasDefault ? [{ layer: "defaults" }, ...from] : from };
}

function clamp(setting: Setting, path: Path, asker: Layer | undefined, above: Layer[], problems: Problem[]): void {
  for (const { by, tighten } of BOUNDS.filter((bound) => bound.path.join(".") === setting.key)) {
    for (const layer of above) {
      const value = tighten(setting.value, layer.value.policy ?? {});
      if (JSON.stringify(value) === JSON.stringify(setting.value)) continue;
      const origin = originOf(layer, ["policy", ...by.split(".")]);
      Object.assign(setting, { value, from: [origin] });
      const cause = `${quoted(path)} is looser than \`policy.${by}\` (${origin.file}, line ${origin.line}) allows`;
      const message = `${cause}. Change it to ${JSON.stringify(value)}, which is what applies.`;
      if (asker) problems.push(asker.report("warning", path, message));
    }
  }
}

function asWritten(targets: Target[]): Target[] {
  return targets.map(({ policies: _policies, ...target }) => target);
}

/** A policy allows a provider by its name and tier, so no layer below may make that name mean something else. */
function keepProviders(setting: Setting, layers: Layer[], problems: Problem[]): void {
  const kept = new Map<string, Provider>();
  for (const { value, report } of layers) {
    for (const name of Object.keys(value.providers).filter((each) => kept.has(each))) {
      const message = `The provider ${name} is set by a layer whose policy bounds providers, so this one is not used. Remove it.`;
      problems.push(report("warning", ["providers", name], message));
    }
    if (!value.policy?.providers && !value.policy?.max_cost_tier) continue;
    for (const [name, provider] of Object.entries(value.providers)) kept.set(name, kept.get(name) ?? provider);
  }
  Object.assign(setting.value as object, Object.fromEntries(kept));
}

function chooseTargets(
  setting: Setting,
  asker: Layer | undefined,
  layers: Layer[],
  defaults: Target[],
  problems: Problem[],
): void {
  const policies = policiesOf(layers);
  const asked = asker?.value.targets.length ? asker.value.targets : defaults;
  const targets =
    asker && asked !== defaults
      ? allowedTargets(asked, policies, asker.report, problems)
      : targetsWithin(asked, policies);
  setting.value = targets;
  const bounding = layers.filter(({ value: { policy } }) => policy && boundsTargets(policy));
  if (JSON.stringify(asWritten(targets)) !== JSON.stringify(asked)) {
    setting.from.push(...bounding.map((layer) => originOf(layer, ["policy"])));
  }
  const blamed = asker ?? bounding.at(-1);
  if (targets.length > 0 || !blamed) return;
  const message = "Policy leaves no target, so agents without their own cannot run. List an allowed one in `targets`.";
  problems.push(blamed.report("warning", [asker ? "targets" : "policy"], message));
}
