import { type Commit, readCommit } from "../git/commits.ts";
import { mergeTree } from "../git/history.ts";
import { payloadJson } from "../json/payloads.ts";
import { branchTip, signedCommit } from "../model/commits.ts";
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

/** Where an event's workflows would run, and which of them want to. */
interface Occasion extends Pick<Run, "event" | "ref" | "commit" | "head"> {
  accepts(trigger: Token): boolean;
  changedPaths?(): Promise<string[]>;
}

async function listeners(repo: Repository, commit: Commit, event: Run["event"]): Promise<WorkflowFile[]> {
  return (await workflowFiles(repo, commit)).filter((it) => it.errors.length === 0 && it.template?.events[event]);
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
async function onPull(act: Act, number: number, pull: Pull, action: string): Promise<Occasion | undefined> {
  const { repo } = act;
  const tip = branchTip(repo, pull.base) ?? pull.baseSha;
  const [base, head] = [await readCommit(repo.git, tip), await readCommit(repo.git, pull.headSha)];
  const files = await Promise.all([base, head].map((commit) => listeners(repo, commit, "pull_request")));
  const tree = files.flat().length > 0 && !SKIP.test(head.message) && (await mergeTree(repo.git, tip, head.sha));
  if (!tree) return undefined;
  const ref = `refs/pull/${number}/merge`;
  const commit = await signedCommit(act, { tree, parents: [tip, head.sha], message: `Merge ${head.sha} into ${tip}` });
  await repo.lock.add(() => repo.git.setRef(ref, commit.sha));
  return {
    event: "pull_request",
    ref,
    commit,
    head: { repo: pull.headRepo, branch: pull.head, commit: head, base: pull.base },
    accepts: (trigger) =>
      (field(trigger, "types") ? listed(field(trigger, "types")) : DEFAULT_TYPES).includes(action) &&
      passes(trigger, "branches", [pull.base]),
    changedPaths: async () => (await diffSinceFork(repo, tip, head.sha)).files.map(({ path }) => path),
  };
}

async function occasionOf(act: Act, event: GitHubEvent): Promise<Occasion | undefined> {
  const { repo } = act;
  if (event.name === "push") return onPush(repo, event.push);
  if (event.name === "pull_request") return onPull(act, event.issue.number, event.issue.pull, event.action);
  if (event.name !== "merge_group" || event.action !== "checks_requested") return undefined;
  const { ref, commit, base } = event.group;
  const head = { repo, branch: shortName(ref), commit };
  return { event: "merge_group", ref, commit, head, accepts: (trigger) => passes(trigger, "branches", [base]) };
}

async function startRuns(world: World, runner: Runner, event: GitHubEvent): Promise<void> {
  const { repo, sender } = event;
  const act: Act = { world, repo, actor: { kind: "user", account: sender } };
  const occasion = await occasionOf(act, event);
  if (!occasion) return;
  const { ref, commit, head } = occasion;
  for (const file of await listeners(repo, commit, occasion.event)) {
    const trigger = field(file.root, "on", occasion.event);
    if (!occasion.accepts(trigger)) continue;
    const paths = hasFilter(trigger, "paths") ? await occasion.changedPaths?.() : undefined;
    if (paths && !passes(trigger, "paths", paths)) continue;
    const workflow = workflowAt(world, repo, file.path, file.name);
    const cause = { event: occasion.event, payload: payloadJson(world, event), actor: act.actor };
    runner.start({ repo, workflow, ref, commit, head, inputs: {}, ...cause }, file);
  }
}

/** Starts repositories' own workflows. As on GitHub, a job's token starts none, and a fork has them turned off. */
export function watchTriggers(world: World, runner: Runner): void {
  world.on("event", (event) => {
    if (event.sender === world.actions.bot || event.repo.parent) return;
    if (event.name === "push" || event.name === "merge_group") world.later(() => startRuns(world, runner, event));
    if (event.name === "pull_request") {
      // The head may have moved again by the time the chore has its turn.
      const issue = { ...event.issue, pull: { ...event.issue.pull } };
      world.later(() => startRuns(world, runner, { ...event, issue }));
    }
  });
}
