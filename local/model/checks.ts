import type { Annotation, CheckRun, CommitStatus, Integration, Repository } from "./records.ts";
import { invalid, limitLength, Refusal } from "./refusal.ts";
import { type Act, ACTIONS_APP_ID } from "./world.ts";

const PASSING = new Set(["success", "neutral", "skipped"]);
const MAX_OUTPUT_BYTES = 65_535;
const MAX_PER_NAME = 1000;

export interface CheckRunInput {
  name?: string;
  status?: string;
  conclusion?: string;
  external_id?: string;
  details_url?: string;
  started_at?: number;
  completed_at?: number;
  output?: { title?: string; summary: string; text?: string; annotations?: Annotation[] };
}

function integrationOf({ actor }: Act): Integration {
  if (!actor.integration) throw new Refusal(403, "You must authenticate via a GitHub App.");
  return actor.integration;
}

function apply({ world }: Act, run: CheckRun, input: CheckRunInput): void {
  const { output, conclusion } = input;
  if (!conclusion && (input.status === "completed" || input.completed_at)) {
    throw new Refusal(422, `Invalid request.\n\n"conclusion" wasn't supplied.`);
  }
  for (const field of ["summary", "text"] as const) {
    if (Buffer.byteLength(output?.[field] ?? "") > MAX_OUTPUT_BYTES) {
      throw invalid("CheckRun", `${field} exceeds a maximum bytesize of ${MAX_OUTPUT_BYTES}`, field);
    }
  }
  if (output?.annotations?.some((it) => it.start_line !== it.end_line && (it.start_column ?? it.end_column))) {
    throw invalid("CheckRun", "Annotations only support columns when they start and end on one line", "annotations");
  }
  run.name = input.name ?? run.name;
  run.externalId = input.external_id ?? run.externalId;
  run.startedAt = input.started_at ?? run.startedAt;
  if (run.integration.id !== ACTIONS_APP_ID) run.detailsUrl = input.details_url ?? run.detailsUrl;
  if (output) {
    const { title = run.output.title, summary, text = run.output.text, annotations = [] } = output;
    run.output = { title, summary, text };
    run.annotations.push(...annotations);
  }
  if (conclusion) {
    Object.assign(run, { status: "completed", conclusion, completedAt: input.completed_at ?? world.now() });
  } else if (run.status !== "completed") {
    // GitHub answers 200 to an attempt to reopen a run, and leaves it completed.
    run.status = input.status ?? run.status;
  }
}

function announce({ world, repo, actor }: Act, action: "created" | "completed", checkRun: CheckRun): void {
  world.emit("event", { name: "check_run", action, repo, sender: actor.account, checkRun });
}

export function createCheckRun(act: Act, sha: string, input: CheckRunInput & { name: string }): CheckRun {
  const { world, repo } = act;
  const integration = integrationOf(act);
  const siblings = repo.checkRunsBySha.get(sha) ?? [];
  const run: CheckRun = {
    id: world.nextId(),
    suiteId: siblings.find((other) => other.integration.id === integration.id)?.suiteId ?? world.nextId(),
    integration,
    sha,
    name: input.name,
    status: "queued",
    conclusion: null,
    externalId: "",
    startedAt: world.now(),
    output: { title: null, summary: null, text: null },
    annotations: [],
  };
  apply(act, run, input);
  const namesakes = siblings.filter((other) => other.suiteId === run.suiteId && other.name === run.name);
  const dropped = namesakes.length >= MAX_PER_NAME ? namesakes[0] : undefined;
  if (dropped) repo.checkRuns.delete(dropped.id);
  repo.checkRuns.set(run.id, run);
  repo.checkRunsBySha.set(sha, [...siblings.filter((other) => other !== dropped), run]);
  announce(act, "created", run);
  if (run.conclusion) announce(act, "completed", run);
  return run;
}

export function updateCheckRun(act: Act, run: CheckRun, input: CheckRunInput): void {
  const { id } = integrationOf(act);
  if (id !== run.integration.id) {
    throw new Refusal(403, `Invalid app_id \`${id}\` - check run can only be modified by the App that created it.`);
  }
  apply(act, run, input);
  if (input.conclusion) announce(act, "completed", run);
}

/** The newest run of each name from each App, oldest first. */
export function latestCheckRuns(repo: Repository, sha: string): CheckRun[] {
  const runs = repo.checkRunsBySha.get(sha) ?? [];
  return [...new Map(runs.map((run) => [`${run.suiteId} ${run.name}`, run])).values()].sort((a, b) => a.id - b.id);
}

export function createStatus(
  { world, repo, actor }: Act,
  sha: string,
  input: Pick<CommitStatus, "context" | "state" | "description" | "targetUrl">,
): CommitStatus {
  limitLength("Status", "description", input.description, 140);
  const statuses = repo.statusesBySha.get(sha) ?? [];
  if (statuses.filter((other) => other.context === input.context).length >= MAX_PER_NAME) {
    throw invalid("Status", "This SHA and context has reached the maximum number of statuses.");
  }
  const status = { ...input, id: world.nextId(), creator: actor, createdAt: world.now() };
  repo.statusesBySha.set(sha, [...statuses, status]);
  return status;
}

export function latestStatuses(repo: Repository, sha: string): CommitStatus[] {
  const statuses = repo.statusesBySha.get(sha) ?? [];
  return [...new Map(statuses.map((status) => [status.context.toLowerCase(), status])).values()];
}

/** A check run and a status with the same name must both pass. A check run made with a job token never counts. */
export function requiredCheckState(
  repo: Repository,
  sha: string,
  name: string,
  appId?: number,
): "passing" | "failing" | "in progress" | "expected" {
  const isFromSource = (integration?: Integration): boolean => appId === undefined || integration?.id === appId;
  const run = latestCheckRuns(repo, sha).findLast(
    (it) => it.name === name && it.integration.id !== ACTIONS_APP_ID && isFromSource(it.integration),
  );
  const statuses = repo.statusesBySha.get(sha) ?? [];
  const status = statuses.findLast((it) => it.context === name && isFromSource(it.creator.integration));
  const results = [run && (run.conclusion ?? "pending"), status?.state].filter((result) => result !== undefined);
  if (results.length === 0) return "expected";
  if (results.every((result) => PASSING.has(result))) return "passing";
  return results.includes("pending") ? "in progress" : "failing";
}

export function isAllGreen(repo: Repository, sha: string): boolean {
  return (
    latestCheckRuns(repo, sha).every((run) => PASSING.has(run.conclusion ?? "")) &&
    latestStatuses(repo, sha).every((status) => status.state === "success")
  );
}
