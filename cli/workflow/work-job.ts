// The worker's job, which is the same in both modes, and the steps that run the Action in any job.
import { stringify } from "yaml";
import { SECRET_NAMES } from "../../agents/adapters/index.ts";
import type { Config } from "../../core/config.ts";
import { ACTION_PATH } from "../../core/names.ts";
import type { Toolchains } from "../../core/runner-config.ts";

export type Mode = "app" | "actions";

export interface WorkflowOptions extends Partial<Pick<Config, "label" | "runs_on" | "toolchains" | "services">> {
  mode: Mode;
  /** For `app` mode. */
  hubUrl?: string;
  /** For `actions` mode: the hub's job acts as an App, whose id and key are secrets of an environment. */
  withApp?: boolean;
  /** A published Action, as `owner/repo@sha`, in place of the repository's copy. */
  uses?: string;
  /** Those that the config and agents' files name. The model keys are always passed. */
  secrets?: string[];
}

export const CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1";
export const DEFAULT_RUNNER = "ubuntu-24.04";
/** An upgrade knows the Action's step by this, whatever it `uses`. */
export const STEP_ID = "questline";
const NO_ENVIRONMENT = "# zizmor: ignore[secrets-outside-env] a private repository's environments need a paid plan";

/** No step uses the Actions cache: what a job that runs agents saved there, the repository's CI would trust. */
const TOOLCHAIN_STEPS: Record<keyof Toolchains, (version: string) => string[]> = {
  node: (version) =>
    setUp("actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0", {
      "node-version": version,
      "package-manager-cache": false,
    }),
  pnpm: (version) => script("pnpm", `npm install --global 'pnpm@${version}'`),
  yarn: (version) =>
    script("yarn", `npm install --global '${/^\D*1\b/.test(version) ? "yarn" : "@yarnpkg/cli-dist"}@${version}'`),
  python: (version) =>
    setUp("actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0", { "python-version": version }),
  uv: (version) =>
    setUp("astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1", { version, "enable-cache": false }),
  go: (version) =>
    setUp("actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0", {
      "go-version": version,
      cache: false,
    }),
  java: (version) =>
    setUp("actions/setup-java@b6effb05e454b25005698d916606bdc6ffcbf961 # v5.7.0", {
      "java-version": version,
      distribution: "temurin",
    }),
  rust: (version) => script("rust", `rustup toolchain install '${version}' && rustup default '${version}'`),
};

function setUp(uses: string, inputs: Record<string, string | boolean>): string[] {
  return [`- uses: ${uses}`, ...indented(block("with", pairs(inputs)))];
}

/** The config's schema keeps quotes out of a version. */
function script(id: string, run: string): string[] {
  return [`- id: ${id}`, `  run: ${inline(run)}`];
}

function pairs(values: Record<string, string | boolean>): string[] {
  return Object.entries(values).map(([key, value]) => `${inline(key)}: ${inline(value)}`);
}

/** One line of YAML, quoted so that an older parser too takes `on` or `22:22` for text. */
export function inline(value: string | boolean | string[]): string {
  if (typeof value === "string" && /\p{Cc}/u.test(value)) return JSON.stringify(value);
  const layout = { compat: "yaml-1.1", collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 } as const;
  return stringify(value, layout).trim();
}

export function indented(lines: string[], spaces = 2): string[] {
  return lines.map((line) => " ".repeat(spaces) + line);
}

export function runsOn({ runs_on: labels = [] }: WorkflowOptions): string {
  return inline(labels.length > 1 ? labels : (labels[0] ?? DEFAULT_RUNNER));
}

export interface ActionCall {
  /** Lines, such as `attempt: ${{ inputs.attempt }}`. */
  inputs: string[];
  env?: string[];
  /** Steps between the checkout and the Action. */
  before?: string[];
}

/** The lines of a job's `steps`, not yet indented. */
export function actionSteps({ uses }: WorkflowOptions, { inputs, env = [], before = [] }: ActionCall): string[] {
  const checkout = [
    `- uses: ${CHECKOUT}`,
    ...indented(block("with", [`sparse-checkout: ${ACTION_PATH}`, "persist-credentials: false"])),
  ];
  return [
    ...(uses ? [] : checkout),
    ...before,
    `- id: ${STEP_ID}`,
    ...indented([`uses: ${uses ?? `./${ACTION_PATH}`}`, ...block("with", inputs), ...block("env", env)]),
  ];
}

export interface WorkJob {
  /** Lines that come first in the job, such as its `if`. */
  head?: string[];
  permissions: string[];
  inputs: string[];
}

/** The job `work`, indented for its place under `jobs`, with a final newline. */
export function workJob(options: WorkflowOptions, { head = [], permissions, inputs }: WorkJob): string {
  const { toolchains = {}, services = {}, secrets = [] } = options;
  const before = Object.entries(TOOLCHAIN_STEPS).flatMap(([name, step]) => {
    const version = toolchains[name as keyof Toolchains];
    return version ? step(version) : [];
  });
  const env = [...new Set([...SECRET_NAMES, ...secrets])].map((name) => `${inline(name)}: \${{ secrets.${name} }}`);
  const containers = Object.entries(services).flatMap(([name, { image, ports, env: variables, options: flags }]) => {
    if (!image) return [];
    return block(inline(name), [
      `image: ${inline(image)}`,
      `ports: ${inline(ports)}`,
      ...block("env", pairs(variables)),
      ...(flags ? [`options: ${inline(flags)}`] : []),
    ]);
  });
  const job = [
    ...head,
    `runs-on: ${runsOn(options)}`,
    ...block("permissions", permissions),
    ...block("services", containers),
    ...block("steps", actionSteps(options, { inputs, env, before })),
  ];
  return `  work: ${NO_ENVIRONMENT}\n${indented(job, 4).join("\n")}\n`;
}

function block(key: string, lines: string[]): string[] {
  return lines.length > 0 ? [`${key}:`, ...indented(lines)] : [];
}
