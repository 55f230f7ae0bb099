import { createCheckRun, updateCheckRun } from "./checks.ts";
import type { Conclusion, Job, Progress, Repository, Run, Workflow } from "./records.ts";
import type { World } from "./world.ts";

export type RunFacts = Pick<
  Run,
  "repo" | "workflow" | "event" | "payload" | "ref" | "commit" | "head" | "inputs" | "actor"
>;

export function complete(progress: Progress, conclusion: Conclusion, completedAt: number): void {
  Object.assign(progress, { status: "completed", conclusion, completedAt });
}

/** The workflow at this path, made on first use. */
export function workflowAt(world: World, repo: Repository, path: string, name: string): Workflow {
  const workflow = repo.workflows.get(path) ?? { id: world.nextId(), path, name, createdAt: world.now(), runCount: 0 };
  repo.workflows.set(path, workflow);
  return Object.assign(workflow, { name });
}

export function newRun(world: World, facts: RunFacts): Run {
  const { workflow } = facts;
  const identity = { id: world.nextId(), number: ++workflow.runCount, attempt: 1, title: workflow.name };
  return { ...facts, ...identity, createdAt: world.now(), status: "queued", conclusion: null, jobs: [], artifacts: [] };
}

export function nextAttempt(run: Run): void {
  run.attempt++;
  Object.assign(run, { status: "queued", conclusion: null, startedAt: undefined, completedAt: undefined });
}

export function newJob(world: World, run: Run, key: string): Job {
  const identity = { id: world.nextId(), key, name: key, run, attempt: run.attempt, queuedAt: world.now() };
  const output = { steps: [], log: [], commands: [], annotations: [], outputs: {}, summary: "" };
  const job: Job = { ...identity, ...output, status: "queued", conclusion: null };
  run.jobs.push(job);
  return job;
}

export function announceRun(world: World, run: Run, action: "requested" | "in_progress" | "completed"): void {
  const common = { repo: run.repo, sender: run.actor.account };
  world.emit("event", { name: "workflow_run", action, run, ...common });
  const suite = run.repo.checkRuns.get(run.jobs[0]?.id ?? 0)?.suite;
  if (suite && action === "completed") world.emit("event", { name: "check_suite", action, suite, ...common });
}

/** Shows a job as it stands in the check run that has its id. A dispatched job has none. */
export function showJob(world: World, job: Job): void {
  const { repo, head, event, actor } = job.run;
  if (event === "workflow_dispatch" || event === "schedule") return;
  const act = { world, repo, actor: { ...actor, integration: world.actions } };
  const { name, status, conclusion } = job;
  const check =
    repo.checkRuns.get(job.id) ??
    createCheckRun(act, head.commit, { name, status: conclusion ? "queued" : status }, job);
  check.annotations = job.annotations;
  updateCheckRun(act, check, { status, conclusion: conclusion ?? undefined });
}

export function startJob(world: World, job: Job): void {
  const started = { status: "in_progress", startedAt: world.now() };
  Object.assign(job, started);
  showJob(world, job);
  if (job.run.status !== "queued") return;
  Object.assign(job.run, started);
  announceRun(world, job.run, "in_progress");
}
