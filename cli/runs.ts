// The runs of Questline's workflow that have not ended.
import { setTimeout as sleep } from "node:timers/promises";
import { unless } from "../app/github/errors.ts";
import { WORKFLOW_FILE } from "../core/names.ts";
import type { Connection } from "./github.ts";
import { isLoopback } from "./remote.ts";

/** In the order that a run goes through them, so that none slips between two listings. */
const UNFINISHED = ["requested", "pending", "waiting", "queued", "in_progress"] as const;

export interface LiveRun {
  id: number;
  display_title: string;
  html_url: string;
}

export async function liveRuns({ octokit, at }: Connection): Promise<LiveRun[]> {
  const found = new Map<number, LiveRun>();
  for (const status of UNFINISHED) {
    const query = { ...at, workflow_id: WORKFLOW_FILE, status, per_page: 100 };
    const runs = await unless([404], octokit.paginate(octokit.rest.actions.listWorkflowRuns, query));
    for (const run of runs ?? []) found.set(run.id, run);
  }
  return [...found.values()];
}

/** Between two looks at GitHub. The stand-in has no rate limit to spare. */
export async function pause({ apiUrl }: Connection): Promise<void> {
  await sleep(isLoopback(apiUrl) ? 200 : 5_000);
}
