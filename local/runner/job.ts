import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { WorkflowJob } from "@actions/workflow-parser/model/workflow-template";
import type { Conclusion, Job, Step } from "../model/records.ts";
import { complete } from "../model/runs.ts";
import type { World } from "../model/world.ts";
import { loadAction } from "./actions.ts";
import { type Artifacts, runtimeToken } from "./artifacts.ts";
import { checkout } from "./checkout.ts";
import { isFromFork, jobPermissions, runContexts } from "./contexts.ts";
import { evaluate, field, holds, items, type Scope, text, textMap, type Token, written } from "./expressions.ts";
import type { JobLog, StepEffects } from "./job-log.ts";
import { Machine } from "./machine.ts";
import type { Oidc } from "./oidc.ts";
import type { RunAction } from "./processes.ts";

const MAX_MINUTES = 360;
/** `questline init` writes these into the worker's job. CI that has one is still skipped, since its version may matter. */
const TOOLCHAIN_ACTION = /^(?:actions|astral-sh)\/setup-(node|python|uv|go|java)@/;
const NOT_MODELLED = ["strategy", "container", "services", "uses"];
const SHELLS: Record<string, string> = {
  "": "bash -e {0}",
  bash: "bash --noprofile --norc -eo pipefail {0}",
  sh: "sh -e {0}",
};

export interface JobOrder {
  world: World;
  oidc: Oidc;
  artifacts: Artifacts;
  job: Job;
  log: JobLog;
  /** The whole workflow. */
  root: Token;
  spec: WorkflowJob;
  needs: object;
  runnerEnv: Record<string, string>;
  runAction?: RunAction;
  cancel: AbortSignal;
  kill: AbortSignal;
}

interface StepPlan {
  id?: string;
  name: string;
  condition: string;
  token: Token;
  perform: (interrupt: AbortSignal, effects: StepEffects) => Promise<void>;
}

/** The first thing in a job that this runner lacks. */
export function unmodelled(job: Token): string | undefined {
  const actions = items(field(job, "steps")).map((step) => written(field(step, "uses")));
  return (
    NOT_MODELLED.find((key) => field(job, key)) ?? actions.find((uses) => !/^($|\.\/|actions\/checkout@)/.test(uses))
  );
}

function timeLimit(token: Token, scope: Scope): AbortSignal {
  const minutes = Math.min(Number(text(field(token, "timeout-minutes"), scope)) || MAX_MINUTES, MAX_MINUTES);
  return AbortSignal.timeout(Math.ceil(minutes * 60_000));
}

/** Runs the steps of one job, with tokens that die with it. */
export class JobRun {
  readonly #order: JobOrder;
  readonly #definition: Token;
  readonly #machine: Machine;
  readonly #token: string;
  /** As on GitHub, it doubles as the token for OIDC requests. */
  readonly #runtimeToken: string;
  readonly #oidcEnv: Record<string, string> = {};
  readonly #steps: Record<string, object> = {};
  readonly #posts: StepPlan[] = [];
  #env: Record<string, string> = {};
  #cancel: AbortSignal;
  #hasFailed = false;

  constructor(order: JobOrder) {
    const { world, oidc, job, log, root } = order;
    const { repo } = job.run;
    this.#order = order;
    this.#cancel = order.cancel;
    this.#runtimeToken = runtimeToken(job);
    order.artifacts.uploaders.set(this.#runtimeToken, job);
    this.#definition = field(root, "jobs", job.key);
    this.#machine = new Machine(world, job, log, order.runnerEnv);
    const permissions = jobPermissions(field(this.#definition, "permissions") ?? field(root, "permissions"));
    if (isFromFork(job.run)) for (const scope of Object.keys(permissions)) permissions[scope] = "read";
    const grant = { permissions, repositoryIds: [repo.id], expiresAt: Infinity };
    this.#token = world.issueToken({ kind: "job", account: world.actions.bot, integration: world.actions, grant });
    if (permissions.id_token === "write") {
      oidc.requesters.set(this.#runtimeToken, job);
      this.#oidcEnv = {
        ACTIONS_ID_TOKEN_REQUEST_URL: oidc.requestUrl,
        ACTIONS_ID_TOKEN_REQUEST_TOKEN: this.#runtimeToken,
      };
    }
    for (const secret of [this.#token, this.#runtimeToken, ...Object.values(repo.secrets)]) log.addMask(secret);
  }

  async run(): Promise<Conclusion> {
    const { world, oidc, log } = this.#order;
    const report = (error: Error): void => log.write(`##[error]${error.message}`);
    try {
      await this.#runSteps();
    } catch (error) {
      this.#hasFailed = true;
      report(error as Error);
    }
    const conclusion = this.#status;
    world.revoke(this.#token);
    oidc.requesters.delete(this.#runtimeToken);
    this.#order.artifacts.uploaders.delete(this.#runtimeToken);
    await this.#machine.destroy().catch(report);
    return conclusion;
  }

  get #status(): "success" | "failure" | "cancelled" {
    if (this.#cancel.aborted) return "cancelled";
    return this.#hasFailed ? "failure" : "success";
  }

  /** What expressions see now, inside `step` when one is given. */
  #scope(step?: Token): Scope & { contexts: { env: Record<string, string> } } {
    const { world, job, needs } = this.#order;
    const { workspace, runner, exported } = this.#machine;
    const status = this.#status;
    const contexts = {
      ...runContexts(world, job.run, { token: this.#token, job: job.key, workspace }),
      secrets: { ...(isFromFork(job.run) ? {} : job.run.repo.secrets), GITHUB_TOKEN: this.#token },
      env: { ...this.#env, ...exported },
      job: { status, check_run_id: job.id },
      steps: this.#steps,
      runner,
      needs,
      matrix: null,
      strategy: null,
    };
    const env = { ...contexts.env, ...textMap(field(step, "env"), { contexts }) };
    return { contexts: { ...contexts, env }, status };
  }

  async #runSteps(): Promise<void> {
    const { root, spec, job, log, cancel } = this.#order;
    const missing = NOT_MODELLED.find((key) => field(this.#definition, key));
    if (missing || spec.type !== "job") throw new Error(`This runner does not model '${missing}' in a job.`);
    for (const level of [root, this.#definition]) this.#env = this.#scope(level).contexts.env;
    const limit = timeLimit(this.#definition, this.#scope());
    this.#cancel = AbortSignal.any([cancel, limit]);
    await this.#machine.start();

    for (const [index, token] of items(field(this.#definition, "steps")).entries()) {
      const { id, if: condition } = spec.steps[index] ?? {};
      const source = written(field(token, "uses") ?? field(token, "run")).split("\n")[0];
      const name = text(field(token, "name"), this.#scope()) || `Run ${source}`;
      const perform: StepPlan["perform"] = (interrupt, effects) =>
        field(token, "uses") ? this.#use(token, name, interrupt, effects) : this.#script(token, interrupt, effects);
      await this.#step({ id, name, condition: condition?.expression ?? "success()", token, perform });
    }
    if (limit.aborted) log.write("##[error]The job has exceeded its maximum execution time.");
    for (const post of this.#posts) await this.#step(post);
    const outputs = Object.entries(textMap(field(this.#definition, "outputs"), this.#scope()));
    job.outputs = Object.fromEntries(outputs.filter(([, value]) => log.mask(value) === value));
  }

  async #step({ id = "", name, condition, token, perform }: StepPlan): Promise<void> {
    const { world, job, log, kill } = this.#order;
    if (kill.aborted) return;
    const step: Step = { name: log.mask(name), status: "in_progress", conclusion: null, startedAt: world.now() };
    const effects: StepEffects = { outputs: {}, state: {} };
    const scope = this.#scope(token);
    let outcome: Conclusion = "skipped";
    job.steps.push(step);
    if (holds(condition, scope)) {
      // A step that starts after a cancellation asked to run in spite of it.
      const cancel = this.#cancel.aborted ? [] : [this.#cancel];
      const limit = timeLimit(token, scope);
      log.write(`##[group]${name}\n##[endgroup]`);
      await perform(AbortSignal.any([...cancel, limit]), effects).catch((error: Error) => {
        effects.hasFailed = true;
        log.annotate("error", error.message);
      });
      if (limit.aborted) log.write("##[error]The step has timed out.");
      outcome = effects.hasFailed || limit.aborted ? "failure" : "success";
      if (cancel[0]?.aborted) outcome = "cancelled";
    }
    const isForgiven = outcome === "failure" && evaluate(field(token, "continue-on-error"), scope) === true;
    const conclusion = isForgiven ? "success" : outcome;
    if (conclusion === "failure") this.#hasFailed = true;
    this.#steps[id] = { outputs: effects.outputs, outcome, conclusion };
    complete(step, conclusion, world.now());
  }

  async #script(token: Token, interrupt: AbortSignal, effects: StepEffects): Promise<void> {
    const { root, job, kill } = this.#order;
    const scope = this.#scope(token);
    const setting = (key: string): string =>
      text(
        field(token, key) ?? field(this.#definition, "defaults", "run", key) ?? field(root, "defaults", "run", key),
        scope,
      );
    const file = join(this.#machine.temp, `script-${job.steps.length}`);
    await writeFile(file, text(field(token, "run"), scope));
    const shell = SHELLS[setting("shell")] ?? setting("shell");
    if (!shell.includes("{0}")) throw new Error(`This runner does not know the shell '${shell}'.`);
    const argv = shell.split(/\s+/).map((word) => word.replace("{0}", () => file));
    const cwd = resolve(this.#machine.workspace, setting("working-directory"));
    await this.#machine.run({ argv, cwd, env: { ...scope.contexts.env, ...this.#oidcEnv }, interrupt, kill }, effects);
  }

  async #use(token: Token, name: string, interrupt: AbortSignal, effects: StepEffects): Promise<void> {
    const { world, job, log, kill } = this.#order;
    const { workspace } = this.#machine;
    const scope = this.#scope(token);
    const uses = text(field(token, "uses"), scope);
    const inputs = textMap(field(token, "with"), scope);
    if (uses.startsWith("actions/checkout@")) {
      effects.outputs = await checkout(world, job.run, workspace, { ...inputs, token: inputs.token || this.#token });
      return;
    }
    const toolchain = TOOLCHAIN_ACTION.exec(uses)?.[1];
    if (toolchain) return log.write(`##[warning]This runner installs no ${toolchain}. The job uses this machine's.`);
    if (!uses.startsWith("./")) {
      throw new Error(`This runner cannot download ${uses}. It runs actions/checkout and actions at ./PATH.`);
    }
    const action = await loadAction(join(workspace, uses), inputs, scope);
    if (action.unexpectedInputs.length > 0)
      log.write(`##[warning]Unexpected input(s) ${action.unexpectedInputs.join(", ")}`);
    const performer =
      (script: string): StepPlan["perform"] =>
      (signal, ownEffects) => {
        const state = Object.fromEntries(Object.entries(effects.state).map(([key, value]) => [`STATE_${key}`, value]));
        const runtime = { ...this.#oidcEnv, ACTIONS_RUNTIME_TOKEN: this.#runtimeToken, ACTIONS_RESULTS_URL: world.url };
        const env = { ...this.#scope(token).contexts.env, ...action.env, ...state, ...runtime };
        return this.#machine.run(
          { argv: [process.execPath, script], cwd: workspace, env, interrupt: signal, kill },
          ownEffects,
          this.#order.runAction,
        );
      };
    if (action.post) {
      this.#posts.unshift({
        name: `Post ${name}`,
        condition: action.post.condition,
        token,
        perform: performer(action.post.script),
      });
    }
    await performer(action.main)(interrupt, effects);
  }
}
