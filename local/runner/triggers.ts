import { type Commit, readCommit } from "../git/commits.ts";
import { mergeTree } from "../git/history.ts";
import { payloadJson } from "../json/payloads.ts";
import { branchTip, defaultCommit, signedCommit } from "../model/commits.ts";
import type { GitHubEvent, Push } from "../model/events.ts";
import { diffSinceFork } from "../model/pulls.ts";
import type { Pull, Repository, Run } from "../model/records.ts";
import { shortName } from "../model/refs.ts";
import { workflowAt } from "../model/runs.ts";
import type { Act, World } from "../model/world.ts";
import { field, type Token } from "./expressions.ts";
import { hasFilter, listed, passes } from "./filters.ts";
import type { Runner } from "./runner.ts";
import { type WorkflowFile, workflowFiles } from "./workflows.ts";

const SKIP = /\[(?:skip ci|ci skip|no ci|skip actions|actions skip)]|^skip-checks: ?true$/im;
const DEFAULT_TYPES = ["opened", "synchronize", "reopened"];
const ON_PULL = ["pull_request", "pull_request_review"];
const ON_DEFAULT_BRANCH = ["issues", "issue_comment", "workflow_run", "check_run", "status"];

export interface Triggers {
  /** Starts every workflow that has a schedule, as if its time had come. */
  runSchedules(): Promise<void>;
  /** Starts the runs that a job's token caused on pull requests, which wait for a writer's approval. Gives how many events had waited. */
  approveRuns(): number;
}

/** Where an event's workflows would run, and which of them want to. */
interface Occasion extends Pick<Run, "event" | "ref" | "commit" | "head"> {
  accepts(trigger: Token): boolean;
  changedPaths?(): Promise<string[]>;
}

async function listeners(repo: Repository, commit: Commit, event: Run["event"]): Promise<WorkflowFile[]> {
  return (await workflowFiles(repo, commit)).filter(
    (it) => it.errors.length === 0 && Object.hasOwn(it.template?.events ?? {}, event),
  );
}

function onPush(repo: Repository, { ref, head, commits }: Push): Occasion | undefined {
  if (!head || SKIP.test(head.commit.message)) return undefined;
  const [{ commit }, branch, isTag] = [head, shortName(ref), ref.startsWith("refs/tags/")];
  const [own, other] = isTag ? (["tags", "branches"] as const) : (["branches", "tags"] as const);
  return {
    event: "push",
    ref,
    commit,
    head: { repo, branch, commit },
    accepts: (trigger) => (hasFilter(trigger, own) ? passes(trigger, own, [branch]) : !hasFilter(trigger, other)),
    changedPaths: isTag ? undefined : async () => commits.flatMap(({ changes }) => changes.map(({ path }) => path)),
  };
}

/** Runs on the merge of the head with the base, so a pull request in conflict starts nothing. */
async function onPull(
  act: Act,
  number: number,
  pull: Pull,
  event: string,
  action: string,
): Promise<Occasion | undefined> {
  const { repo } = act;
  const tip = branchTip(repo, pull.base) ?? pull.baseSha;
  const [base, head] = [await readCommit(repo.git, tip), await readCommit(repo.git, pull.headSha)];
  const files = await Promise.all([base, head].map((commit) => listeners(repo, commit, event)));
  const tree = files.flat().length > 0 && !SKIP.test(head.message) && (await mergeTree(repo.git, tip, head.sha));
  if (!tree) return undefined;
  const ref = `refs/pull/${number}/merge`;
  const commit = await signedCommit(act, { tree, parents: [tip, head.sha], message: `Merge ${head.sha} into ${tip}` });
  await repo.lock.add(() => repo.git.setRef(ref, commit.sha));
  return {
    event,
    ref,
    commit,
    head: { repo: pull.headRepo, branch: pull.head, commit: head, base: pull.base },
    accepts: (trigger) =>
      hasType(trigger, action, event === "pull_request" ? DEFAULT_TYPES : undefined) &&
      passes(trigger, "branches", [pull.base]),
    changedPaths: async () => (await diffSinceFork(repo, tip, head.sha)).files.map(({ path }) => path),
  };
}

function hasType(trigger: Token, action: string, usual = [action]): boolean {
  return (field(trigger, "types") ? listed(field(trigger, "types")) : usual).includes(action);
}

async function onDefaultBranch(repo: Repository, event: string, accepts: Occasion["accepts"]): Promise<Occasion> {
  const [commit, branch] = [await defaultCommit(repo), repo.defaultBranch];
  return { event, ref: `refs/heads/${branch}`, commit, head: { repo, branch, commit }, accepts };
}

async function occasionOf(act: Act, event: GitHubEvent): Promise<Occasion | undefined> {
  const { repo, world } = act;
  if (event.name === "push") return onPush(repo, event.push);
  if (event.name === "pull_request" || event.name === "pull_request_review")
    return onPull(act, event.issue.number, event.issue.pull, event.name, event.action);
  if (event.name === "check_run" && event.checkRun.integration.id === world.actions.id) return undefined;
  if (ON_DEFAULT_BRANCH.includes(event.name)) {
    const run = event.name === "workflow_run" ? event.run : undefined;
    // GitHub stops a chain of these at three. One link is enough here.
    if (run?.event === "workflow_run") return undefined;
    const isWatched = (trigger: Token): boolean =>
      !run || (passes(trigger, "workflows", [run.workflow.name]) && passes(trigger, "branches", [run.head.branch]));
    const action = "action" in event ? event.action : "";
    return onDefaultBranch(repo, event.name, (trigger) => hasType(trigger, action) && isWatched(trigger));
  }
  if (event.name !== "merge_group" || event.action !== "checks_requested") return undefined;
  const { ref, commit, base } = event.group;
  const head = { repo, branch: shortName(ref), commit };
  return { event: "merge_group", ref, commit, head, accepts: (trigger) => passes(trigger, "branches", [base]) };
}

/**
 * Starts the workflows whose path is `wanted`. As on GitHub, a fork has them turned off, and a job's token starts none
 * by itself.
 */
export function watchTriggers(world: World, runner: Runner, wanted: (path: string) => boolean): Triggers {
  async function startRuns({ repo, actor }: Act, occasion: Occasion | undefined, payload: () => object): Promise<void> {
    if (!occasion) return;
    const { event, ref, commit, head } = occasion;
    for (const file of await listeners(repo, commit, event)) {
      const trigger = field(file.root, "on", event);
      if (!wanted(file.path) || !occasion.accepts(trigger)) continue;
      const paths = hasFilter(trigger, "paths") ? await occasion.changedPaths?.() : undefined;
      if (paths && !passes(trigger, "paths", paths)) continue;
      const workflow = workflowAt(world, repo, file.path, file.name);
      if (workflow.isDisabled) continue;
      runner.start({ repo, workflow, ref, commit, head, inputs: {}, event, payload: payload(), actor }, file);
    }
  }

  const unapproved: (() => void)[] = [];
  world.on("event", (given) => {
    const { repo, sender, name } = given;
    if (repo.parent || !["push", "merge_group", ...ON_PULL, ...ON_DEFAULT_BRANCH].includes(name)) return;
    // The head may have moved again, or the issue's text changed, by the time the chore has its turn.
    const event =
      given.name === "pull_request" ? { ...given, issue: { ...given.issue, pull: { ...given.issue.pull } } } : given;
    const early = name === "issues" ? structuredClone(payloadJson(world, event)) : undefined;
    const act: Act = { world, repo, actor: { kind: "user", account: sender } };
    const start = (): void =>
      world.later(async () => startRuns(act, await occasionOf(act, event), () => early ?? payloadJson(world, event)));
    const isApproved = event.name === "workflow_run" && event.run.event === "pull_request";
    if (sender !== world.actions.bot || isApproved) start();
    else if (event.name === "pull_request" && DEFAULT_TYPES.includes(event.action)) unapproved.push(start);
  });
  return {
    approveRuns: () => unapproved.splice(0).map((start) => start()).length,
    async runSchedules() {
      for (const repo of world.repositories.values()) {
        const act: Act = { world, repo, actor: { kind: "user", account: repo.owner } };
        await startRuns(act, await onDefaultBranch(repo, "schedule", () => true), () => ({}));
      }
    },
  };
}
