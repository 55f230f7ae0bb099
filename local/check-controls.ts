import type { Commit } from "./git/commits.ts";
import { canWrite } from "./model/access.ts";
import { createCheckRun, updateCheckRun } from "./model/checks.ts";
import { requireCommit, WORKFLOWS_FOLDER } from "./model/commits.ts";
import { openPulls } from "./model/pulls.ts";
import type { Account, Annotation, CheckRun, Conclusion, Job, Repository } from "./model/records.ts";
import { announceRun, complete, newJob, newRun, nextAttempt, showJob, startJob, workflowAt } from "./model/runs.ts";
import type { World } from "./model/world.ts";

export interface CiResult {
  name: string;
  /** Null leaves the check in progress, for a later call to complete. */
  conclusion: Conclusion | null;
  log?: string;
  /** Failures on line 1 unless they say otherwise. */
  annotations?: (Partial<Annotation> & Pick<Annotation, "path" | "message">)[];
  /** The slug of another App to report as. Its check has no job, so `log` becomes the check's text. */
  app?: string;
}

/** What tests do to checks in place of a runner or a web page. Checks are named by their run's id. */
export interface CheckControls {
  /** Reports a job of GitHub Actions without running one, and gives its id. Once it has ended, the same name is a re-run. */
  ci(fullName: string, sha: string, result: CiResult): Promise<number>;
  pressButton(fullName: string, checkRunId: number, identifier: string, login: string): void;
  rerunCheck(fullName: string, checkRunId: number, login: string): void;
  /** "Re-run all checks", for the suite that this run is in. */
  rerunSuite(fullName: string, checkRunId: number, login: string): void;
}

function annotationsOf({ annotations = [] }: CiResult): Annotation[] {
  return annotations.map((it) => ({ start_line: 1, end_line: it.start_line ?? 1, annotation_level: "failure", ...it }));
}

function reportAsApp(world: World, repo: Repository, commit: Commit, slug: string, result: CiResult): number {
  const { name, conclusion, log } = result;
  const integration = world.integration(slug);
  const act = { world, repo, actor: { kind: "installation", account: integration.bot, integration } } as const;
  const output = { title: name, summary: conclusion ?? "running", text: log, annotations: annotationsOf(result) };
  const input = { name, status: "in_progress", conclusion: conclusion ?? undefined, output };
  const checks = repo.checkRunsBySha.get(commit.sha);
  const open = checks?.find((it) => it.name === name && it.integration.id === integration.id && !it.conclusion);
  if (open) updateCheckRun(act, open, input);
  return (open ?? createCheckRun(act, commit, input)).id;
}

/** Each name has a workflow of its own, with one run for each commit. */
function openJob(world: World, repo: Repository, commit: Commit, name: string): Job {
  const workflow = workflowAt(world, repo, `${WORKFLOWS_FOLDER}/reported-${encodeURIComponent(name)}.yml`, name);
  let run = [...repo.runs.values()].find((it) => it.workflow === workflow && it.commit.sha === commit.sha);
  const last = run?.jobs.at(-1);
  if (last && !last.conclusion) return last;
  if (run) nextAttempt(run);
  else {
    const issue = openPulls(repo).find(({ pull }) => pull.headSha === commit.sha);
    const branch = issue?.pull.head ?? repo.defaultBranch;
    const head = { repo: issue?.pull.headRepo ?? repo, branch, commit };
    const actor = { kind: "user", account: issue?.author ?? world.knownAccount("admin") } as const;
    const event = issue ? "pull_request" : "push";
    run = newRun(world, { repo, workflow, event, ref: `refs/heads/${branch}`, commit, head, inputs: {}, actor });
    repo.runs.set(run.id, run);
    announceRun(world, run, "requested");
  }
  const job = newJob(world, run, name);
  startJob(world, job);
  return job;
}

function reportAsJob(world: World, repo: Repository, commit: Commit, result: CiResult): number {
  const job = openJob(world, repo, commit, result.name);
  for (const text of result.log?.split("\n") ?? []) job.log.push({ at: world.now(), text });
  job.annotations.push(...annotationsOf(result));
  if (result.conclusion) {
    for (const progress of [job, job.run]) complete(progress, result.conclusion, world.now());
    showJob(world, job);
    announceRun(world, job.run, "completed");
  }
  return job.id;
}

export function checkControls(world: World): CheckControls {
  /** GitHub shows these controls only on a completed check, and only to those who can push. */
  const click = (
    fullName: string,
    id: number,
    login: string,
  ): { repo: Repository; sender: Account; checkRun: CheckRun } => {
    const [repo, sender] = [world.knownRepository(fullName), world.knownAccount(login)];
    const checkRun = repo.checkRuns.get(id);
    if (!checkRun) throw new Error(`${fullName} has no check run ${id}.`);
    if (checkRun.isJob) throw new Error(`The check ${checkRun.name} is a job. Re-run its workflow run instead.`);
    if (!checkRun.conclusion) throw new Error(`The check ${checkRun.name} shows no buttons until it completes.`);
    if (!canWrite({ kind: "user", account: sender }, repo, "checks")) {
      throw new Error(`${login} sees no buttons on checks without write access to ${fullName}.`);
    }
    return { repo, sender, checkRun };
  };
  return {
    async ci(fullName, sha, result) {
      const repo = world.knownRepository(fullName);
      const commit = await requireCommit(repo, sha);
      return result.app
        ? reportAsApp(world, repo, commit, result.app, result)
        : reportAsJob(world, repo, commit, result);
    },
    pressButton(fullName, id, identifier, login) {
      const clicked = click(fullName, id, login);
      const offered = clicked.checkRun.buttons.map((button) => button.identifier);
      if (!offered.includes(identifier)) {
        throw new Error(`The check has no button "${identifier}". It has: ${offered.join(", ") || "none"}.`);
      }
      const details = { requested_action: { identifier } };
      world.emit("event", { name: "check_run", action: "requested_action", ...clicked, details });
    },
    rerunCheck(fullName, id, login) {
      world.emit("event", { name: "check_run", action: "rerequested", ...click(fullName, id, login) });
    },
    rerunSuite(fullName, id, login) {
      const { checkRun, ...common } = click(fullName, id, login);
      world.emit("event", { name: "check_suite", action: "rerequested", suite: checkRun.suite, ...common });
    },
  };
}
