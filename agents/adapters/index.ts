import type { Target } from "../../core/target.ts";
import type { Adapter, PinnedPackage } from "./adapter.ts";
import { claude } from "./claude.ts";
import { acp } from "./acp.ts";
import { codex } from "./codex.ts";
import { command } from "./command.ts";
import { copilot } from "./copilot.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";

export const ADAPTERS: Adapter[] = [claude, codex, gemini, opencode, copilot, acp, command];

const CREDENTIALS = ADAPTERS.flatMap(({ credentials }) => credentials);
export const SUPPORTED = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(
  ADAPTERS.map(({ cli }) => `\`${cli}\``),
);

/** For an empty `targets`: the CLIs that need no more config than a key. */
export const DEFAULT_TARGETS: Target[] = ADAPTERS.flatMap(({ cli, generic, needsModel }) =>
  generic || needsModel ? [] : { cli },
);

export const PINNED_PACKAGES: PinnedPackage[] = ADAPTERS.flatMap((adapter) => adapter.package ?? []);

/** The variables that hold a model key. */
export const KEY_NAMES: string[] = [...new Set(CREDENTIALS.map(({ secret }) => secret))];

/** The variables that the workflow passes from repository secrets. */
export const SECRET_NAMES: string[] = [...KEY_NAMES, ...new Set(CREDENTIALS.map((each) => each.baseUrlVariable))];

export function isAdapterVariable(name: string): boolean {
  return SECRET_NAMES.includes(name) || ADAPTERS.some(({ variables }) => variables?.test(name));
}

export function adapterFor(target: Target): Adapter | undefined {
  return ADAPTERS.find(({ cli }) => cli === target.cli);
}

/** What is wrong with the target as written, whatever the job. */
export function checkTarget({ generic, cli }: Adapter, target: Target): { key: keyof Target; message: string }[] {
  if (!generic) {
    const extra = (["argv", "package"] as const).filter((key) => target[key]);
    return extra.map((key) => ({ key, message: `\`cli: ${cli}\` takes no \`${key}\`; remove it` }));
  }
  const [program] = target.argv ?? [];
  if (!program) {
    return [{ key: "argv", message: `\`cli: ${cli}\` needs a program, such as \`argv: [node, "{repo}/agent.js"]\`` }];
  }
  if (Boolean(target.package) !== Boolean(target.version)) {
    return [{ key: target.package ? "package" : "version", message: "`package` and `version` go together; give both" }];
  }
  const isPath = target.package && !/^\w[\w.-]*$/.test(program);
  return isPath ? [{ key: "argv", message: "with `package`, must start with the name of one of its programs" }] : [];
}

/** An unsupported CLI beside a supported one is no problem: it is skipped. */
export function targetProblems(targets: Target[]): { path: (string | number)[]; message: string }[] {
  if (targets[0] && !targets.some(adapterFor)) {
    return [{ path: [0, "cli"], message: `names no supported CLI; add a target whose \`cli\` is ${SUPPORTED}` }];
  }
  return targets.flatMap((target, index) => {
    const adapter = adapterFor(target);
    return (adapter ? checkTarget(adapter, target) : []).map(({ key, message }) => ({ path: [index, key], message }));
  });
}

/** What must be installed for a target, if anything. */
export function packageFor(adapter: Adapter, { package: name, version, argv = [] }: Target): PinnedPackage | undefined {
  if (adapter.package) return version ? { ...adapter.package, version } : adapter.package;
  return name && version && argv[0] ? { name, version, program: argv[0] } : undefined;
}
