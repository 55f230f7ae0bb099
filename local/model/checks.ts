import type { Commit } from "../git/commits.ts";
import type {
  Annotation,
  Button,
  CheckRun,
  CheckSuite,
  CommitStatus,
  Integration,
  Job,
  Repository,
} from "./records.ts";
import { invalid, limitLength, Refusal } from "./refusal.ts";
import { type Act, ACTIONS_APP_ID } from "./world.ts";

export const PASSING = new Set(["success", "neutral", "skipped"]);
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
  actions?: Button[];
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
  run.buttons = input.actions ?? run.buttons;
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
  const { suite } = checkRun;
  const common = { repo, sender: actor.account };
  world.emit("event", { name: "check_run", action, checkRun, ...common });
  // A workflow's suite completes with its run.
  if (action === "completed" && !suite.run && runsOf(repo, suite).every((run) => run.conclusion)) {
    world.emit("event", { name: "check_suite", action, suite, ...common });
  }
}

function suiteFor({ world, repo }: Act, integration: Integration, commit: Commit, run?: Job["run"]): CheckSuite {
  const suites = repo.checkRunsBySha.get(commit.sha)?.map((other) => other.suite);
  const old = suites?.find((suite) => (run ? suite.run === run : suite.integration.id === integration.id));
  return old ?? { id: run?.id ?? world.nextId(), integration, commit, createdAt: world.now(), run };
}

export function createCheckRun(act: Act, commit: Commit, input: CheckRunInput & { name: string }, job?: Job): CheckRun {
  const { world, repo } = act;
  const { sha } = commit;
  const integration = integrationOf(act);
  const siblings = repo.checkRunsBySha.get(sha) ?? [];
  const run: CheckRun = {
    id: job?.id ?? world.nextId(),
    suite: suiteFor(act, integration, commit, job?.run),
    isJob: job !== undefined,
    detailsUrl: job && `${world.url}/${repo.fullName}/actions/runs/${job.run.id}/job/${job.id}`,
    integration,
    sha,
    name: input.name,
    status: "queued",
    conclusion: null,
    externalId: "",
    startedAt: world.now(),
    output: { title: null, summary: null, text: null },
    annotations: [],
    buttons: [],
  };
  apply(act, run, input);
  const namesakes = siblings.filter((other) => other.suite === run.suite && other.name === run.name);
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
  return [...new Map(runs.map((run) => [`${run.suite.id} ${run.name}`, run])).values()].sort((a, b) => a.id - b.id);
}

export function runsOf(repo: Repository, suite: CheckSuite): CheckRun[] {
  return latestCheckRuns(repo, suite.commit.sha).filter((run) => run.suite === suite);
}

export function createStatus(
  { world, repo, actor }: Act,
  commit: Commit,
  input: Pick<CommitStatus, "context" | "state" | "description" | "targetUrl">,
): CommitStatus {
  const { sha } = commit;
  limitLength("Status", "description", input.description, 140);
  const statuses = repo.statusesBySha.get(sha) ?? [];
  if (statuses.filter((other) => other.context === input.context).length >= MAX_PER_NAME) {
    throw invalid("Status", "This SHA and context has reached the maximum number of statuses.");
  }
  const status = { ...input, id: world.nextId(), creator: actor, createdAt: world.now() };
  repo.statusesBySha.set(sha, [...statuses, status]);
  world.emit("event", { name: "status", repo, sender: actor.account, commit, status });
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
    (it) => it.name === name && (it.isJob || it.integration.id !== ACTIONS_APP_ID) && isFromSource(it.integration),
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
