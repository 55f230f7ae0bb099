import type { Target } from "../../core/config.ts";
import type { Adapter, Credential, PinnedPackage, Secrets } from "./adapter.ts";
import { claude } from "./claude.ts";
import { command } from "./command.ts";

const CLIS: Adapter[] = [claude];

/** The CLIs that need no more config. They stand in for an empty `targets`, so the first that has a key is used. */
export const DEFAULT_TARGETS: Target[] = CLIS.map(({ cli }) => ({ cli }));

const CREDENTIALS = CLIS.flatMap(({ credentials }) => credentials);
const ADAPTERS = [...CLIS, command(CREDENTIALS)];
const SUPPORTED = ADAPTERS.map(({ cli }) => `\`${cli}\``).join(" or ");

export const PINNED_PACKAGES: PinnedPackage[] = CLIS.flatMap((adapter) => adapter.package ?? []);

/** The variables that hold a model key. */
export const KEY_NAMES: string[] = [...new Set(CREDENTIALS.map(({ secret }) => secret))];

/** The variables that the workflow passes from repository secrets. */
export const SECRET_NAMES: string[] = [...KEY_NAMES, ...new Set(CREDENTIALS.map((each) => each.baseUrlVariable))];

export function isAdapterVariable(name: string): boolean {
  return SECRET_NAMES.includes(name) || CLIS.some(({ variables }) => variables?.test(name));
}

function adapterFor(target: Target): Adapter | undefined {
  return ADAPTERS.find(({ cli }) => cli === target.cli);
}

/** An unsupported CLI beside a supported one is no problem: it is skipped. */
export function targetProblems(targets: Target[]): { path: (string | number)[]; message: string }[] {
  if (targets[0] && !targets.some(adapterFor)) {
    return [{ path: [0, "cli"], message: `names no supported CLI; add a target whose \`cli\` is ${SUPPORTED}` }];
  }
  return targets.flatMap((target, index) =>
    (adapterFor(target)?.check(target) ?? []).map(({ key, message }) => ({ path: [index, key], message })),
  );
}

export interface Choice {
  adapter: Adapter;
  target: Target;
  /** At most one for each provider. */
  credentials: Credential[];
}

/** The first target that this job can run and that has every required capability, and why each one before it was passed over. */
export function chooseTarget(
  targets: Target[],
  secrets: Secrets,
  required: string[] = [],
): { choice?: Choice; skipped: string[] } {
  const skipped: string[] = [];
  for (const target of targets) {
    const adapter = adapterFor(target);
    const reason = adapter ? obstacle(adapter, target, secrets, required) : `it is not supported. Use ${SUPPORTED}`;
    if (adapter && !reason) {
      const present = adapter.credentials.filter(({ secret }) => secrets[secret]);
      const credentials = present.filter(
        (each) => each === present.find(({ baseUrlVariable }) => baseUrlVariable === each.baseUrlVariable),
      );
      return { choice: { adapter, target, credentials }, skipped };
    }
    skipped.push(`${target.cli}: ${reason}.`);
  }
  return { skipped };
}

function obstacle(adapter: Adapter, target: Target, secrets: Secrets, required: string[]): string | undefined {
  const has = [...adapter.capabilities, ...(target.capabilities ?? [])];
  const lacking = required.filter((capability) => !has.includes(capability));
  if (lacking.length > 0) {
    return `it lacks ${lacking.join(", ")}, which this quest requires. If it can do that, add it to the target's \`capabilities\``;
  }
  const detected = adapter.detect(secrets);
  return adapter.check(target)[0]?.message ?? (detected.usable ? undefined : detected.reason);
}
