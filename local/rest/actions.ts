import { z } from "zod";
import { type Call, Reply, type Routes } from "../http/call.ts";
import type { LogLinks } from "../http/log-links.ts";
import { artifactJson, jobJson, runJson, runUrls, workflowJson } from "../json/runs.ts";
import { forbidden, isActor } from "../model/access.ts";
import { WORKFLOWS_FOLDER } from "../model/commits.ts";
import type { Job, Run, Workflow } from "../model/records.ts";
import { found, Refusal } from "../model/refusal.ts";
import type { Runner } from "../runner/runner.ts";
import { currentWorkflows } from "../runner/workflows.ts";

const Dispatch = z.object({
  ref: z.string(),
  inputs: z.record(z.string(), z.union([z.string(), z.boolean()])).default({}),
  return_run_details: z.boolean().default(false),
});

async function workflowOf(call: Call, mayBeRemoved = false): Promise<Workflow> {
  const { world, repo } = call.read("actions");
  const current = await currentWorkflows(world, repo);
  const name = call.param("workflow");
  const candidates = mayBeRemoved ? [...repo.workflows.values()] : current;
  return found(
    candidates.find(({ id, path }) => [String(id), path].includes(name) || path === `${WORKFLOWS_FOLDER}/${name}`),
  );
}

async function setDisabled(call: Call, isDisabled: boolean): Promise<Reply> {
  call.write("actions");
  (await workflowOf(call)).isDisabled = isDisabled;
  return new Reply(204);
}

function runOf(call: Call): Run {
  return found(call.read("actions").repo.runs.get(call.number("id")));
}

function jobOf(call: Call): Job {
  const jobs = [...call.read("actions").repo.runs.values()].flatMap((run) => run.jobs);
  return found(jobs.find((job) => job.id === call.number("id")));
}

/** GitHub's search syntax for dates: `>=T`, `<T`, `A..B`, or a day. */
function isWithin(time: number, range = "*..*"): boolean {
  const first = (date: string): number => (date === "*" ? -Infinity : Date.parse(date));
  const after = (date: string): number =>
    date === "*" ? Infinity : first(date) + (date.includes("T") ? 1000 : 86_400_000);
  const [, operator, from = "", to = from] = /^([<>]=?)?(.*?)(?:\.\.(.*))?$/.exec(range) ?? [];
  if (operator === ">") return time >= after(from);
  if (operator === ">=") return time >= first(from);
  if (operator === "<") return time < first(from);
  return time < after(to) && (operator === "<=" || time >= first(from));
}

function listRuns(call: Call, workflow?: Workflow): Promise<Reply> {
  const place = call.read("actions");
  const runs = [...place.repo.runs.values()].filter(
    (run) =>
      (!workflow || run.workflow === workflow) &&
      call.wants("event", run.event) &&
      call.wants("status", run.status, run.conclusion) &&
      call.wants("branch", run.head.branch) &&
      call.wants("head_sha", run.head.commit.sha) &&
      call.wants("actor", run.actor.account.login) &&
      isWithin(run.createdAt, call.query("created")),
  );
  return call.countedPage("workflow_runs", runs.reverse(), (run) => runJson(place, run));
}

export function actionRoutes(runner: Runner, logs: LogLinks): Routes {
  return {
    "GET REPO/actions/workflows": async (call) => {
      const workflows = await currentWorkflows(call.world, call.read("actions").repo);
      return call.countedPage("workflows", workflows, (workflow) => workflowJson(call, workflow));
    },
    "GET REPO/actions/workflows/:workflow": async (call) => workflowJson(call, await workflowOf(call)),
    "GET REPO/actions/workflows/:workflow/runs": async (call) => listRuns(call, await workflowOf(call, true)),
    "POST REPO/actions/workflows/:workflow/dispatches": async (call) => {
      const act = call.write("actions");
      const { ref, inputs, return_run_details: wantsDetails } = call.body(Dispatch);
      const workflow = await workflowOf(call);
      if (workflow.isDisabled) throw new Refusal(422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow");
      const run = await runner.dispatch(act, workflow, ref, inputs);
      const { url, html_url } = runUrls(act, run);
      return wantsDetails ? { workflow_run_id: run.id, run_url: url, html_url } : new Reply(204);
    },
    "PUT REPO/actions/workflows/:workflow/disable": (call) => setDisabled(call, true),
    "PUT REPO/actions/workflows/:workflow/enable": (call) => setDisabled(call, false),
    "GET REPO/actions/runs": (call) => listRuns(call),
    "GET REPO/actions/runs/:id": (call) => runJson(call, runOf(call)),
    "POST REPO/actions/runs/:id/cancel": (call) => {
      call.write("actions");
      runner.cancel(runOf(call));
      return new Reply(202, {});
    },
    "POST REPO/actions/runs/:id/rerun": async (call) => {
      call.write("actions");
      await runner.rerun(runOf(call));
      return new Reply(201, {});
    },
    "GET REPO/actions/runs/:id/jobs": (call) => {
      const run = runOf(call);
      const jobs = run.jobs.filter((job) => call.query("filter") === "all" || job.attempt === run.attempt);
      return call.countedPage("jobs", jobs, (job) => jobJson(call, job));
    },
    "GET REPO/actions/runs/:id/artifacts": (call) =>
      call.countedPage("artifacts", runOf(call).artifacts.toReversed(), (artifact) => artifactJson(call, artifact)),
    "GET REPO/actions/artifacts/:id/zip": (call) => {
      const all = [...call.read("actions").repo.runs.values()].flatMap((run) => run.artifacts);
      const artifact = found(all.find(({ id }) => id === call.number("id")));
      if (!isActor(call.caller)) throw forbidden(call.caller);
      if (artifact.expiresAt <= call.world.now()) throw new Refusal(410, "Artifact has expired");
      return new Reply(302, undefined, { location: logs.linkTo(artifact) });
    },
    "GET REPO/actions/jobs/:id": (call) => jobJson(call, jobOf(call)),
    "GET REPO/actions/jobs/:id/logs": (call) => {
      const job = jobOf(call);
      if (!isActor(call.caller)) throw forbidden(call.caller);
      return new Reply(302, undefined, { location: logs.linkTo(found(job.status === "completed" ? job : undefined)) });
    },
  };
}
