import { z } from "zod";
import { type Call, Reply, type Routes } from "../http/call.ts";
import { apiUrl } from "../json/accounts.ts";
import { annotationJson, checkRunJson, statusJson } from "../json/checks.ts";
import { repositoryJson } from "../json/repositories.ts";
import { createCheckRun, createStatus, latestCheckRuns, latestStatuses, updateCheckRun } from "../model/checks.ts";
import { requireCommit } from "../model/commits.ts";
import type { CheckRun } from "../model/records.ts";
import { found, Refusal } from "../model/refusal.ts";
import { Sha, Time } from "./git-data.ts";

const Annotation = z.object({
  path: z.string(),
  start_line: z.int(),
  end_line: z.int(),
  start_column: z.int().optional(),
  end_column: z.int().optional(),
  annotation_level: z.enum(["notice", "warning", "failure"]),
  message: z.string().max(65_536),
  title: z.string().max(255).optional(),
  raw_details: z.string().max(65_536).optional(),
});
const Output = z.object({
  title: z.string(),
  summary: z.string(),
  text: z.string().optional(),
  annotations: z.array(Annotation).max(50).optional(),
});
const Button = z.object({ label: z.string().max(20), identifier: z.string().max(20), description: z.string().max(40) });
const CheckRunChange = z
  .object({
    name: z.string().min(1),
    status: z.enum(["queued", "in_progress", "completed"]),
    conclusion: z.enum(["action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"]),
    external_id: z.string(),
    details_url: z.url({ protocol: /^https?$/ }),
    started_at: Time,
    completed_at: Time,
    output: Output,
    actions: z.array(Button).max(3),
  })
  .partial();
const NewCheckRun = CheckRunChange.extend({ name: z.string().min(1), head_sha: Sha });
const NewStatus = z.object({
  state: z.enum(["error", "failure", "pending", "success"]),
  context: z.string().default("default"),
  description: z.string().nullable().default(null),
  target_url: z.url().nullable().default(null),
});

function checkRunOf(call: Call): CheckRun {
  return found(call.read("checks").repo.checkRuns.get(call.number("id")));
}

async function shaOf(call: Call, scope: string): Promise<string> {
  return (await requireCommit(call.read(scope).repo, call.param("ref"))).sha;
}

async function listStatuses(call: Call): Promise<Reply> {
  const sha = await shaOf(call, "statuses");
  return call.page((call.repo.statusesBySha.get(sha) ?? []).toReversed(), (status) => statusJson(call, sha, status));
}

async function combinedStatus(call: Call): Promise<Reply> {
  const sha = await shaOf(call, "statuses");
  const statuses = latestStatuses(call.repo, sha);
  const states = new Set(statuses.map((status) => status.state));
  const unfailed = states.size === 0 || states.has("pending") ? "pending" : "success";
  const commit_url = `${apiUrl(call)}/commits/${sha}`;
  return call.countedPage("statuses", statuses, (status) => statusJson(call, sha, status), {
    state: states.has("error") || states.has("failure") ? "failure" : unfailed,
    sha,
    repository: repositoryJson(call),
    commit_url,
    url: `${commit_url}/status`,
  });
}

export const checkRoutes: Routes = {
  "POST REPO/check-runs": async (call) => {
    const act = call.write("checks");
    const input = call.body(NewCheckRun);
    const commit = await requireCommit(act.repo, input.head_sha);
    return new Reply(201, checkRunJson(act, createCheckRun(act, commit, input)));
  },
  "GET REPO/check-runs/:id": (call) => checkRunJson(call, checkRunOf(call)),
  "PATCH REPO/check-runs/:id": (call) => {
    const [act, run, change] = [call.write("checks"), checkRunOf(call), call.body(CheckRunChange)];
    if (run.isJob && (change.status ?? change.conclusion)) {
      throw new Refusal(403, "Check run status and conclusions can only be updated internally by GitHub Actions.");
    }
    updateCheckRun(act, run, change);
    return checkRunJson(call, checkRunOf(call));
  },
  "GET REPO/check-runs/:id/annotations": (call) => {
    const run = checkRunOf(call);
    return call.page(run.annotations, (annotation) => annotationJson(call, run, annotation));
  },
  "GET REPO/commits/:ref{.+}/check-runs": async (call) => {
    const sha = await shaOf(call, "checks");
    const all = call.query("filter") === "all" ? call.repo.checkRunsBySha.get(sha) : latestCheckRuns(call.repo, sha);
    const runs = (all ?? []).filter(
      (run) =>
        call.wants("check_name", run.name) &&
        call.wants("status", run.status) &&
        call.wants("app_id", run.integration.id),
    );
    return call.countedPage("check_runs", runs.reverse(), (run) => checkRunJson(call, run));
  },
  "POST REPO/statuses/:ref": async (call) => {
    const act = call.write("statuses");
    const { target_url: targetUrl, ...input } = call.body(NewStatus);
    const commit = await requireCommit(act.repo, call.param("ref"));
    return new Reply(201, statusJson(act, commit.sha, createStatus(act, commit, { ...input, targetUrl })));
  },
  "GET REPO/statuses/:ref{.+}": listStatuses,
  "GET REPO/commits/:ref{.+}/statuses": listStatuses,
  "GET REPO/commits/:ref{.+}/status": combinedStatus,
};
