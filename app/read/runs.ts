import type { Facts } from "../../core/facts.ts";
import type { Job } from "../../core/ledger.ts";
import { WORKFLOW_FILE } from "../../core/names.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";

/** A dispatch that GitHub accepted and shows no run for after this long has none. */
const NO_RUN_AFTER = 10 * 60_000;

export type Listed = Awaited<ReturnType<Remote["octokit"]["rest"]["actions"]["getWorkflowRun"]>>["data"];
/** A run that GitHub does not show has only its id, and a guess at its status. */
export type Run = Pick<Listed, "id" | "status"> & Partial<Listed>;

/** By id when the dispatch's reply arrived; otherwise by the attempt in the workflow's `run-name`. */
export async function findRun({ octokit, at }: Remote, job: Job): Promise<Run | undefined> {
  if (job.run !== null) {
    const answer = await unless([404], octokit.rest.actions.getWorkflowRun({ ...at, run_id: job.run }));
    return answer?.data ?? { id: job.run, status: Date.now() - job.at > NO_RUN_AFTER ? "completed" : "queued" };
  }
  const created = `>=${new Date(job.at - 5 * 60_000).toISOString().replace(/\.\d+/, "")}`;
  const query = { ...at, workflow_id: WORKFLOW_FILE, event: "workflow_dispatch", created, per_page: 100 };
  const runs = await unless([404], octokit.paginate(octokit.rest.actions.listWorkflowRuns, query));
  return runs?.find(({ display_title }) => attemptIn(display_title) === job.attempt);
}

export function attemptIn(runName: string): string | undefined {
  return /\b[1-9]\d*-[0-9a-z]+$/.exec(runName)?.[0];
}

/** A hub that is a job of the same run starts only when the worker's has ended. */
export function isOver({ ownRun }: Remote, { id, status }: Run): boolean {
  return status === "completed" || id === ownRun;
}

export async function readLostJobs(remote: Remote, suspects: Job[]): Promise<Facts["lostJobs"]> {
  const runs = await Promise.all(suspects.map((job) => findRun(remote, job)));
  return suspects.flatMap(({ attempt, at }, index) => {
    const run = runs[index];
    const isLost = run ? isOver(remote, run) : Date.now() - at > NO_RUN_AFTER;
    return isLost ? [{ attempt, run: run?.id ?? null }] : [];
  });
}
