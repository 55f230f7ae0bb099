import { runsOf } from "../model/checks.ts";
import type { Annotation, CheckRun, CheckSuite, CommitStatus } from "../model/records.ts";
import { shortName } from "../model/refs.ts";
import { apiUrl, appJson, type Json, nodeId, type Place, timestamp, userJson, webUrl } from "./accounts.ts";
import { encodePath, simpleCommitJson } from "./git.ts";
import { pullsAtJson } from "./pulls.ts";

// Worst first: a suite concludes as its worst run does.
const CONCLUSIONS = ["action_required", "cancelled", "timed_out", "failure", "success", "neutral", "skipped"];

/** Asking for a suite again queues it, and leaves its runs as they were. */
export function checkSuiteJson(place: Place, suite: CheckSuite, isRerequested: boolean): Json {
  const { id, commit } = suite;
  const runs = runsOf(place.repo, suite);
  const url = `${apiUrl(place)}/check-suites/${id}`;
  const branch = [...place.repo.git.refs].find(([ref, sha]) => sha === commit.sha && ref.startsWith("refs/heads/"));
  return {
    id,
    node_id: nodeId("CS", id),
    url,
    check_runs_url: `${url}/check-runs`,
    status: isRerequested ? "queued" : "completed",
    conclusion: isRerequested ? null : CONCLUSIONS.find((it) => runs.some((run) => run.conclusion === it)),
    head_branch: branch ? shortName(branch[0]) : null,
    head_sha: commit.sha,
    head_commit: simpleCommitJson(commit),
    before: commit.parents[0] ?? null,
    after: commit.sha,
    // The schemas of this webhook allow only some events in this list, and none is required.
    app: { ...appJson(place.world, suite.integration), events: undefined },
    latest_check_runs_count: runs.length,
    pull_requests: pullsAtJson(place, commit.sha),
    created_at: timestamp(suite.createdAt),
    updated_at: timestamp(place.world.now()),
  };
}

export function checkRunJson(place: Place, run: CheckRun): Json {
  const url = `${apiUrl(place)}/check-runs/${run.id}`;
  const app = appJson(place.world, run.integration);
  return {
    id: run.id,
    node_id: nodeId("CR", run.id),
    name: run.name,
    head_sha: run.sha,
    status: run.status,
    conclusion: run.conclusion,
    external_id: run.externalId,
    url,
    html_url: `${webUrl(place)}/runs/${run.id}`,
    details_url: run.detailsUrl ?? app.external_url,
    started_at: timestamp(run.startedAt),
    completed_at: timestamp(run.completedAt),
    output: { ...run.output, annotations_count: run.annotations.length, annotations_url: `${url}/annotations` },
    check_suite: { id: run.suite.id },
    app,
    pull_requests: pullsAtJson(place, run.sha),
  };
}

export function annotationJson(place: Place, run: CheckRun, annotation: Annotation): Json {
  const blob_href = `${webUrl(place)}/blob/${run.sha}/${encodePath(annotation.path)}`;
  return { start_column: null, end_column: null, title: null, raw_details: null, ...annotation, blob_href };
}

export function statusJson(place: Place, sha: string, status: CommitStatus): Json {
  return {
    id: status.id,
    node_id: nodeId("SC", status.id),
    url: `${apiUrl(place)}/statuses/${sha}`,
    avatar_url: null,
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    creator: userJson(place.world, status.creator.account),
    created_at: timestamp(status.createdAt),
    updated_at: timestamp(status.createdAt),
  };
}
