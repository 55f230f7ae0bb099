import type { Artifact, Job, Progress, Run, Workflow } from "../model/records.ts";
import { apiUrl, type Json, links, nodeId, type Place, timestamp, userJson, webUrl } from "./accounts.ts";
import { simpleCommitJson } from "./git.ts";
import { pullsAtJson } from "./pulls.ts";
import { repositoryJson } from "./repositories.ts";

export function runUrls(place: Place, run: Run): { url: string; html_url: string } {
  return { url: `${apiUrl(place)}/actions/runs/${run.id}`, html_url: `${webUrl(place)}/actions/runs/${run.id}` };
}

export function workflowJson(place: Place, { id, name, path, createdAt, isDisabled }: Workflow): Json {
  const page = `${webUrl(place)}/actions/workflows/${id}`;
  return {
    id,
    node_id: nodeId("W", id),
    name,
    path,
    state: isDisabled ? "disabled_manually" : "active",
    created_at: timestamp(createdAt),
    updated_at: timestamp(createdAt),
    url: `${apiUrl(place)}/actions/workflows/${id}`,
    html_url: page,
    badge_url: `${page}/badge.svg`,
  };
}

export function runJson(place: Place, run: Run): Json {
  const urls = runUrls(place, run);
  const actor = userJson(place.world, run.actor.account);
  return {
    id: run.id,
    node_id: nodeId("WFR", run.id),
    name: run.event === "workflow_dispatch" ? run.title : run.workflow.name,
    display_title: run.title,
    event: run.event,
    status: run.status,
    conclusion: run.conclusion,
    run_number: run.number,
    run_attempt: run.attempt,
    workflow_id: run.workflow.id,
    path: run.workflow.path,
    head_branch: run.head.branch,
    head_sha: run.head.commit.sha,
    head_commit: simpleCommitJson(run.head.commit),
    actor,
    triggering_actor: actor,
    created_at: timestamp(run.createdAt),
    updated_at: timestamp(run.completedAt ?? run.startedAt ?? run.createdAt),
    run_started_at: timestamp(run.startedAt ?? run.createdAt),
    check_suite_id: run.id,
    check_suite_node_id: nodeId("CS", run.id),
    check_suite_url: `${apiUrl(place)}/check-suites/${run.id}`,
    workflow_url: `${apiUrl(place)}/actions/workflows/${run.workflow.id}`,
    previous_attempt_url: run.attempt > 1 ? `${urls.url}/attempts/${run.attempt - 1}` : null,
    ...urls,
    ...links(urls.url, { jobs: "jobs", logs: "logs", cancel: "cancel", rerun: "rerun", artifacts: "artifacts" }),
    pull_requests: pullsAtJson(place, run.head.commit.sha),
    repository: repositoryJson(place),
    head_repository: repositoryJson({ ...place, repo: run.head.repo }),
  };
}

function progressJson({ status, conclusion, startedAt, completedAt }: Progress): Json {
  return { status, conclusion, started_at: timestamp(startedAt), completed_at: timestamp(completedAt) };
}

export function jobJson(place: Place, job: Job): Json {
  const { run } = job;
  const urls = runUrls(place, run);
  return {
    id: job.id,
    node_id: nodeId("CR", job.id),
    name: job.name,
    ...progressJson({ ...job, startedAt: job.startedAt ?? job.queuedAt }),
    created_at: timestamp(job.queuedAt),
    run_id: run.id,
    run_attempt: job.attempt,
    run_url: urls.url,
    workflow_name: run.title,
    head_branch: run.head.branch,
    head_sha: run.head.commit.sha,
    url: `${apiUrl(place)}/actions/jobs/${job.id}`,
    html_url: `${urls.html_url}/job/${job.id}`,
    check_run_url: `${apiUrl(place)}/check-runs/${job.id}`,
    steps: job.steps.map((step, index) => ({ name: step.name, number: index + 1, ...progressJson(step) })),
    labels: [],
    runner_id: null,
    runner_name: null,
    runner_group_id: null,
    runner_group_name: null,
  };
}

export function artifactJson(place: Place, { id, name, zip, digest, createdAt, expiresAt }: Artifact): Json {
  const url = `${apiUrl(place)}/actions/artifacts/${id}`;
  return {
    id,
    node_id: nodeId("A", id),
    name,
    size_in_bytes: zip.length,
    digest: `sha256:${digest}`,
    url,
    archive_download_url: `${url}/zip`,
    expired: expiresAt <= place.world.now(),
    created_at: timestamp(createdAt),
    updated_at: timestamp(createdAt),
    expires_at: timestamp(expiresAt),
  };
}
