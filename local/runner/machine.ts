import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import type { Job } from "../model/records.ts";
import type { World } from "../model/world.ts";
import { eventPayload, runFacts } from "./contexts.ts";
import type { JobLog, StepEffects } from "./job-log.ts";
import { JobProcesses, type Launch, type RunAction } from "./processes.ts";

const STEP_FILES = ["OUTPUT", "ENV", "PATH", "STATE", "STEP_SUMMARY"];

function prefixed(prefix: string, values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + name.toUpperCase(), value]));
}

/** Reads `NAME=value` lines and `NAME<<DELIMITER` blocks. */
function parseAssignments(content: string): Record<string, string> {
  const values: Record<string, string> = {};
  const lines = content.split("\n");
  for (let at = 0; at < lines.length; at++) {
    if (lines[at] === "") continue;
    const [, name, operator, rest = ""] = /^(.+?)(=|<<)(.*)$/s.exec(lines[at] ?? "") ?? [];
    const end = operator === "<<" ? lines.indexOf(rest, at + 1) : at;
    if (!name || end < 0) throw new Error(`Unable to process a file command. Invalid format '${lines[at]}'`);
    values[name] = operator === "=" ? rest : lines.slice(at + 1, end).join("\n");
    at = end;
  }
  return values;
}

/** The directories, environment and processes of one job. */
export class Machine {
  readonly workspace: string;
  readonly temp: string;
  /** The `runner` context. */
  readonly runner: Record<string, string>;
  /** What steps have written to GITHUB_ENV. */
  readonly exported: Record<string, string> = {};
  readonly #dir: string;
  readonly #job: Job;
  readonly #log: JobLog;
  readonly #event: object;
  readonly #environment: Record<string, string>;
  readonly #addedPaths: string[] = [];
  readonly #processes = new JobProcesses();

  constructor(world: World, job: Job, log: JobLog, extras: Record<string, string>) {
    this.#dir = join(world.dir, "jobs", String(job.id));
    this.#job = job;
    this.#log = log;
    this.#event = eventPayload(world, job.run);
    this.workspace = join(this.#dir, "work");
    this.temp = join(this.#dir, "temp");
    this.runner = {
      name: "local",
      os: process.platform === "darwin" ? "macOS" : "Linux",
      arch: process.arch.toUpperCase(),
      environment: extras.RUNNER_ENVIRONMENT ?? "self-hosted",
      temp: this.temp,
      tool_cache: extras.RUNNER_TOOL_CACHE ?? join(world.dir, "tool-cache"),
    };
    const paths = { workspace: this.workspace, event_path: join(this.temp, "event.json") };
    this.#environment = {
      PATH: process.env.PATH ?? "",
      HOME: join(this.#dir, "home"),
      LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
      CI: "true",
      ...prefixed("GITHUB_", { ...runFacts(world, job.run), ...paths, actions: "true", job: job.key }),
      ...prefixed("RUNNER_", this.runner),
      ...extras,
    };
  }

  async start(): Promise<void> {
    const folders = [this.workspace, this.temp, join(this.#dir, "home"), this.runner.tool_cache ?? this.temp];
    await Promise.all(folders.map((folder) => mkdir(folder, { recursive: true })));
    await writeFile(join(this.temp, "event.json"), JSON.stringify(this.#event));
  }

  /** Runs one step's process, and throws when it fails. */
  async run(launch: Omit<Launch, "onStart" | "onLine">, effects: StepEffects, instead?: RunAction): Promise<void> {
    const folder = await mkdtemp(join(this.temp, "step-"));
    const files = Object.fromEntries(STEP_FILES.map((name) => [name, join(folder, name)]));
    await Promise.all(Object.values(files).map((file) => writeFile(file, "")));
    const env = { ...this.#environment, ...launch.env, ...prefixed("GITHUB_", files) };
    env.PATH = [...this.#addedPaths, env.PATH].join(delimiter);
    const whole: Launch = {
      ...launch,
      env,
      onStart: (pid) => (this.#job.pid = pid),
      onLine: (line) => this.#log.read(line, effects),
    };
    const outcome = await (instead?.(whole) ?? this.#processes.run(whole));
    this.#log.endStep();

    const [output = "", exported = "", paths = "", state = "", summary = ""] = await Promise.all(
      Object.values(files).map((file) => readFile(file, "utf8").catch(() => "")),
    );
    Object.assign(effects.outputs, parseAssignments(output));
    Object.assign(effects.state, parseAssignments(state));
    Object.assign(this.exported, parseAssignments(exported));
    this.#addedPaths.unshift(...paths.split("\n").filter(Boolean).reverse());
    this.#job.summary += this.#log.mask(summary);
    if (outcome !== 0) throw new Error(`Process completed with exit code ${outcome}.`);
  }

  async destroy(): Promise<void> {
    this.#processes.killAll();
    const remove = (): Promise<void> => rm(this.#dir, { recursive: true, force: true, maxRetries: 3 });
    // A job may leave folders that it made read-only.
    await remove().catch(() => execa("chmod", ["-R", "u+rwx", this.#dir], { reject: false }).then(remove));
  }
}
