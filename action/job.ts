import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { PinnedPackage } from "../agents/adapters/adapter.ts";
import { type Config, DEFAULT_CONFIG } from "../core/config.ts";
import { type Assignment, type Duty, type Hub, Refusal, type ToolCall, type ToolReply } from "../core/messages.ts";
import { type Installed, providePackage } from "./install.ts";
import { Log } from "./log.ts";
import type { Reporter } from "./progress.ts";
import { Redactor } from "./redactor.ts";
import { Repositories } from "./repositories.ts";
import { openSandbox, PACKAGE_REGISTRIES, type Sandbox } from "./sandbox/index.ts";
import type { Halt } from "./watch/halt.ts";
import type { Meter } from "./watch/meter.ts";
import type { Notes } from "./watch/notes.ts";
import { openWorkspace, type Workspace } from "./workspace/index.ts";

export interface WorkerHub extends Omit<Hub, "claim"> {
  claim(attempt: string, job: Job): Promise<Duty | null>;
  /** Once `signal` is aborted, the call is not repeated. */
  callTool(call: ToolCall, signal?: AbortSignal): Promise<ToolReply>;
}

export interface WorkerOptions {
  hub: WorkerHub;
  attempt: string;
  cloneUrl: string;
  /** Reads the repository. */
  token: string;
  /** Scratch space, which the caller empties. */
  dir: string;
  /** The runner's environment, with the job's secrets. */
  env: NodeJS.ProcessEnv;
  /** The programs that run inside the sandbox. */
  scripts: { bridge: string; tool: string };
  write: (text: string) => void;
  /** Tells the runner to keep a value out of the log. */
  mask?: (secret: string) => void;
  /** Aborted when the job is cancelled. */
  signal?: AbortSignal;
  /** How long an agent may go on after its result is accepted. */
  graceMs?: number;
  checkpointMs?: number;
}

/** What every step of one assignment or chore works with. */
export interface Work<Kind extends Duty = Assignment> {
  job: Job;
  assignment: Kind;
  reporter: Reporter;
  sandbox: Sandbox;
  workspace: Workspace;
}

/** An agent's work, with what the worker observes of it. */
export interface AgentWork extends Work {
  halt: Halt;
  meter: Meter;
  notes: Notes;
}

/** What lasts from one assignment to the next. */
export class Job {
  readonly options: WorkerOptions;
  readonly dir: string;
  readonly log: Log;
  readonly redactor: Redactor;
  /** Aborted, with the reason, once the job is cancelled or the hub has taken its say away. */
  readonly signal: AbortSignal;
  readonly workspace: Promise<Workspace>;
  readonly repositories: Repositories;
  readonly #dismissal = new AbortController();
  readonly #sandboxes = new Map<string, Promise<Sandbox>>();
  readonly #packages = new Map<PinnedPackage, Promise<Installed>>();
  readonly #opened: Sandbox[] = [];

  constructor(options: WorkerOptions) {
    const { cloneUrl, token, env } = options;
    this.options = options;
    this.dir = mkdtempSync(join(realpathSync(options.dir), "questline-"));
    this.redactor = new Redactor(env, token);
    this.log = new Log(options.write, this.redactor);
    this.signal = AbortSignal.any([this.#dismissal.signal, ...(options.signal ? [options.signal] : [])]);
    const source = { dir: this.dir, cloneUrl, token: () => token, env, log: (line: string) => this.log.say(line) };
    this.workspace = early(openWorkspace(source));
    this.repositories = new Repositories(source);
  }

  /** Stops the job if the error says that it has no say any more. */
  heed(error: unknown): void {
    if (error instanceof Refusal && error.kind !== "invalid") this.#dismissal.abort(error);
  }

  sandbox({ sandbox: enabled, network }: Config): Promise<Sandbox> {
    const allowedHosts = [...network.allow, ...(network.registries ? PACKAGE_REGISTRIES : [])];
    const key = enabled ? allowedHosts.join() : "no sandbox";
    const open = async (): Promise<Sandbox> => {
      // Opening one may install bubblewrap, which two must not do at once.
      if (enabled) await Promise.allSettled(this.#sandboxes.values());
      const { env, scripts } = this.options;
      const log = (line: string): void => this.log.say(line);
      const sandbox = await openSandbox({
        enabled,
        allowedHosts,
        dir: this.dir,
        env,
        bridgeScript: scripts.bridge,
        log,
      });
      this.#opened.push(sandbox);
      return sandbox;
    };
    const sandbox = this.#sandboxes.get(key) ?? early(open());
    this.#sandboxes.set(key, sandbox);
    return sandbox;
  }

  /** While the claim is on its way. Most repositories keep the default sandbox, and work is near the run's own commit. */
  warmUp(): void {
    void this.sandbox(DEFAULT_CONFIG);
    const { GITHUB_SHA } = this.options.env;
    if (GITHUB_SHA) void early(this.workspace.then((workspace) => workspace.fetch([GITHUB_SHA])));
  }

  package(pinned: PinnedPackage): Promise<Installed> {
    const { env } = this.options;
    const options = { toolCache: env.RUNNER_TOOL_CACHE || this.dir, env, log: (line: string) => this.log.say(line) };
    const installed = this.#packages.get(pinned) ?? early(providePackage(pinned, options));
    this.#packages.set(pinned, installed);
    // The next assignment tries a failed install again.
    installed.catch(() => this.#packages.delete(pinned));
    return installed;
  }

  /** An empty folder, which lasts until the next assignment asks for one of this name. */
  folder(name: string): string {
    const path = join(this.dir, name);
    rmSync(path, { recursive: true, force: true });
    mkdirSync(path);
    return path;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opened.map((sandbox) => sandbox.close()));
  }
}

/** Marks work that starts before it is needed. Its failure is for whoever awaits it, if anyone does. */
export function early<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}
