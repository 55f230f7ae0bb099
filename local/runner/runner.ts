import { addAbortListener, EventEmitter } from "node:events";
import type { WorkflowJob } from "@actions/workflow-parser/model/workflow-template";
import PQueue from "p-queue";
import { readCommit } from "../git/commits.ts";
import { qualifyRef } from "../model/commits.ts";
import type { Conclusion, Job, Run, Workflow } from "../model/records.ts";
import { isBranchOrTag, shortName } from "../model/refs.ts";
import { found, Refusal } from "../model/refusal.ts";
import { announceRun, complete, newJob, newRun, nextAttempt, type RunFacts, showJob, startJob } from "../model/runs.ts";
import type { Act, World } from "../model/world.ts";
import { Artifacts } from "./artifacts.ts";
import { Groups } from "./concurrency.ts";
import { runContexts } from "./contexts.ts";
import { evaluate, field, holds, type Scope, text } from "./expressions.ts";
import { JobLog } from "./job-log.ts";
import { type JobOrder, JobRun, unmodelled } from "./job.ts";
import type { Oidc } from "./oidc.ts";
import type { RunAction } from "./processes.ts";
import { type Definition, dispatchInputs, readDefinition } from "./workflows.ts";

const MAX_ATTEMPTS = 51;

/** One attempt of a run, from dispatch to completion. */
interface Attempt {
  run: Run;
  definition: Definition;
  cancel: AbortController;
  /** Its reason is the conclusion to report. */
  kill: AbortController;
  /** Aborts with either of the two above. */
  stop: AbortSignal;
  done: PromiseWithResolvers<void>;
}

function worstOf<Bad extends Conclusion>(jobs: Job[], order: Bad[]): Bad | "success" {
  return order.find((conclusion) => jobs.some((job) => job.conclusion === conclusion)) ?? "success";
}

/** Does a job's work in place of its steps. */
export type PlayJob = (order: Pick<JobOrder, "job" | "cancel" | "kill">) => Promise<Conclusion>;

/** GitHub Actions: starts runs, and runs their jobs on this machine. */
export class Runner extends EventEmitter<{ log: [Job, string] }> {
  readonly jobs: Job[] = [];
  readonly slots: PQueue;
  readonly artifacts: Artifacts;
  readonly #groups = new Groups();
  play: PlayJob | undefined;
  runAction: RunAction | undefined;
  readonly #world: World;
  readonly #oidc: Oidc;
  readonly #runnerEnv: Record<string, string>;
  readonly #attempts = new Map<number, Attempt>();

  constructor(world: World, oidc: Oidc, runnerEnv: Record<string, string>, maxJobs: number) {
    super();
    this.slots = new PQueue({ concurrency: maxJobs });
    this.artifacts = new Artifacts(world);
    this.#world = world;
    this.#oidc = oidc;
    this.#runnerEnv = runnerEnv;
  }

  /** Held jobs do not count. */
  get isBusy(): boolean {
    return this.slots.isPaused ? this.slots.pending > 0 : this.#attempts.size > 0;
  }

  async dispatch({ repo, actor }: Act, workflow: Workflow, refName: string, given: Run["inputs"]): Promise<Run> {
    const ref = qualifyRef(repo, refName);
    if (!ref || !isBranchOrTag(ref)) throw new Refusal(422, `No ref found for: ${refName}`);
    const commit = await readCommit(repo.git, found(repo.git.refs.get(ref)));
    const definition = await readDefinition(repo, commit, workflow.path);
    const inputs = dispatchInputs(definition, given);
    const head = { repo, branch: shortName(ref), commit };
    return this.start({ repo, workflow, event: "workflow_dispatch", ref, commit, head, inputs, actor }, definition);
  }

  start(facts: RunFacts, definition: Definition): Run {
    const world = this.#world;
    const run = newRun(world, facts);
    run.title = text(field(definition.root, "run-name"), { contexts: runContexts(world, run) }).trim() || run.title;
    this.#begin(run, definition);
    return run;
  }

  async rerun(run: Run): Promise<void> {
    const definition = await readDefinition(run.repo, run.commit, run.workflow.path);
    if (run.status !== "completed") throw new Refusal(403, "This workflow is already running");
    if (run.attempt >= MAX_ATTEMPTS) throw new Refusal(403, "This workflow run cannot be retried any more");
    if (!definition.template) throw new Refusal(403, "This workflow run cannot be retried");
    nextAttempt(run);
    this.#begin(run, definition);
  }

  cancel(run: Run): void {
    const attempt = this.#attempts.get(run.id);
    if (!attempt) throw new Refusal(409, "Cannot cancel a workflow run that is completed.");
    attempt.cancel.abort();
  }

  /** Ends a run at once, queued or running, with this conclusion. */
  async kill(runId: number, conclusion: Conclusion): Promise<void> {
    const attempt = this.#attempts.get(runId);
    attempt?.kill.abort(conclusion);
    await attempt?.done.promise;
  }

  async close(): Promise<void> {
    this.slots.pause();
    await Promise.all([...this.#attempts.keys()].map((runId) => this.kill(runId, "cancelled")));
  }

  #begin(run: Run, definition: Definition): void {
    const [cancel, kill] = [new AbortController(), new AbortController()];
    const stop = AbortSignal.any([cancel.signal, kill.signal]);
    const attempt: Attempt = { run, definition, cancel, kill, stop, done: Promise.withResolvers() };
    const declared = evaluate(field(definition.root, "concurrency"), { contexts: runContexts(this.#world, run) });
    const turn = this.#groups.join(run.repo, declared, { cancel, stop, done: attempt.done.promise });
    run.repo.runs.set(run.id, run);
    this.#attempts.set(run.id, attempt);

    const specs = definition.template?.jobs ?? [];
    const results = new Map(specs.map((spec) => [spec.id.value, Promise.withResolvers<Job>()]));
    const jobs = specs.map(async (spec) => {
      const job = newJob(this.#world, run, spec.id.value);
      this.jobs.push(job);
      await turn;
      const needs = await Promise.all((spec.needs ?? []).flatMap((need) => results.get(need.value)?.promise ?? []));
      await this.#runJob(attempt, job, spec, needs);
      results.get(job.key)?.resolve(job);
      return job;
    });
    if (run.attempt === 1) announceRun(this.#world, run, "requested");
    void Promise.all(jobs).then((ended) => {
      const isSkipped = ended.every((job) => job.conclusion === "skipped");
      complete(run, isSkipped ? "skipped" : worstOf(ended, ["cancelled", "failure"]), this.#world.now());
      this.#attempts.delete(run.id);
      attempt.done.resolve();
      announceRun(this.#world, run, "completed");
    });
  }

  async #runJob(attempt: Attempt, job: Job, spec: WorkflowJob, before: Job[]): Promise<void> {
    const { run, definition, kill } = attempt;
    const world = this.#world;
    // A run's cancellation passes over a job whose condition holds in spite of it.
    const own = new AbortController();
    const isStubborn = /\balways\(\)/.test(spec.if.expression);
    const cancel = AbortSignal.any([own.signal, ...(isStubborn ? [] : [attempt.cancel.signal])]);
    const stop = AbortSignal.any([cancel, kill.signal]);
    const done = Promise.withResolvers<void>();
    const log = new JobLog(job, world.now, (line) => this.emit("log", job, line));
    const needs = Object.fromEntries(
      before.map(({ key, conclusion, outputs }) => [key, { result: conclusion, outputs }]),
    );
    const scope: Scope = {
      contexts: { ...runContexts(world, run), needs, matrix: null, strategy: null },
      status: worstOf(before, ["cancelled", "failure", "skipped"]),
    };
    const order = { world, oidc: this.#oidc, job, log, root: definition.root, spec, needs, runnerEnv: this.#runnerEnv };
    const end = (conclusion: Conclusion): void => {
      complete(job, kill.signal.aborted ? (kill.signal.reason as Conclusion) : conclusion, world.now());
      showJob(world, job);
      done.resolve();
    };
    // Only a job that has not started may leave the queue; one that has must clean up first.
    const waiting = new AbortController();
    addAbortListener(stop, () => job.status === "queued" && waiting.abort());
    const start = async (): Promise<void> => {
      stop.throwIfAborted();
      startJob(world, job);
      const given = { ...order, runAction: this.runAction, artifacts: this.artifacts, cancel, kill: kill.signal };
      end(await (this.play?.(given) ?? new JobRun(given).run()));
    };
    try {
      job.name = text(spec.name, scope) || job.key;
      showJob(world, job);
      // A repository's own CI must not fail for what only this runner lacks.
      const lacking =
        run.event === "workflow_dispatch" ? undefined : unmodelled(field(definition.root, "jobs", job.key));
      if (lacking) log.write(`##[warning]Skipped, because this runner does not model ${lacking}.`);
      if (lacking || !holds(spec.if.expression, scope)) return end("skipped");
      const declared = evaluate(field(definition.root, "jobs", job.key, "concurrency"), scope);
      await this.#groups.join(run.repo, declared, { cancel: own, stop, done: done.promise });
      await this.slots.add(start, { signal: waiting.signal });
    } catch (error) {
      if (!stop.aborted) log.write(`##[error]${(error as Error).message}`);
      end(stop.aborted ? "cancelled" : "failure");
    }
  }
}
