import type { Annotation, CheckRun, CommitStatus } from "../model/records.ts";
import { apiUrl, appJson, type Json, nodeId, type Place, timestamp, userJson, webUrl } from "./accounts.ts";
import { encodePath } from "./git.ts";
import { pullsAtJson } from "./pulls.ts";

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
    check_suite: { id: run.suiteId },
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
