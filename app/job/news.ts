// What a hub job has to look at. It remembers nothing, and its concurrency group drops events, so it asks GitHub
// what has happened since the last hub job that succeeded.
import { WORKFLOW_FILE, numberOfAttempt } from "../../core/names.ts";
import type { Remote } from "../github/remote.ts";
import { OVERLAP } from "../read/listings.ts";
import { attemptIn } from "../read/runs.ts";

/** These run a pull request's own workflow file, and only wake the hub. */
const WAKING = ["pull_request", "pull_request_review", "merge_group"];
const RECENT = 50;

export interface History {
  installedAt: number;
  /** All that happened before this has had its pass. */
  since: number;
  /** The issues and pull requests whose workers are at work, or were then. */
  working: number[];
}

export async function readHistory({ octokit, at }: Remote, branch: string): Promise<History> {
  const { actions } = octokit.rest;
  const workflow = { ...at, workflow_id: WORKFLOW_FILE };
  const [{ data: installed }, succeeded, dispatched] = await Promise.all([
    actions.getWorkflow(workflow),
    actions.listWorkflowRuns({ ...workflow, branch, status: "success", per_page: 5 }),
    actions.listWorkflowRuns({ ...workflow, event: "workflow_dispatch", per_page: RECENT }),
  ]);
  // GitHub may first record a workflow when it runs, which is just after the label that started it.
  const installedAt = Date.parse(installed.created_at) - OVERLAP;
  const last = succeeded.data.workflow_runs.find(({ event }) => !WAKING.includes(event));
  const since = last ? Math.max(installedAt, Date.parse(last.created_at) - OVERLAP) : installedAt;
  const working = dispatched.data.workflow_runs
    .filter(({ status, updated_at }) => status !== "completed" || Date.parse(updated_at) >= since)
    .flatMap(({ display_title }) => attemptIn(display_title) ?? []);
  return { installedAt, since, working: [...new Set(working.map(numberOfAttempt))] };
}

/** A change to the config or to a base branch marks none of them as changed. */
export async function listRecentPulls({ octokit, at }: Remote): Promise<number[]> {
  const query = { ...at, state: "open", sort: "updated", direction: "desc", per_page: RECENT } as const;
  return (await octokit.rest.pulls.list(query)).data.map(({ number }) => number);
}
