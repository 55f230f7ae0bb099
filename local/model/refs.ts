import { type Commit, findCommit, readCommit, readCommits } from "../git/commits.ts";
import { commitsBetween, isAncestor } from "../git/history.ts";
import { EMPTY_TREE, NO_SHA } from "../git/store.ts";
import { changedPaths, findEntry, MODE } from "../git/trees.ts";
import { mayChangeWorkflows } from "./access.ts";
import { closeByKeyword, issuesNamedIn } from "./closing.ts";
import { defaultCommit, WORKFLOWS_FOLDER } from "./commits.ts";
import type { PushedCommit } from "./events.ts";
import { followBranch } from "./pulls.ts";
import type { Repository } from "./records.ts";
import { Refusal } from "./refusal.ts";
import { checkPush } from "./rulesets.ts";
import type { Act } from "./world.ts";

export const QUEUE_REFS = "refs/heads/gh-readonly-queue/";
const MAX_PUSHED_COMMITS = 2048;

/** The rules of `git check-ref-format`. */
export function isValidRefName(name: string): boolean {
  // oxlint-disable-next-line no-control-regex -- git forbids exactly these
  return /^refs\/.+\/./.test(name) && !/[\0- \x7f~^:?*[\\]|\.\.|@\{|\/[./]|\.lock(\/|$)|[./]$/.test(name);
}

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|tags)\//, "");
}

export function isBranchOrTag(ref: string): boolean {
  return shortName(ref) !== ref;
}

async function workflowsOf(repo: Repository, commit: Commit): Promise<string> {
  const entry = await findEntry(repo.git, commit.tree, WORKFLOWS_FOLDER);
  return entry?.mode === MODE.tree ? entry.sha : EMPTY_TREE;
}

/** Without the `workflows` permission a branch may only keep its workflows or take the default branch's. */
async function checkWorkflows({ repo }: Act, before: string | undefined, after: Commit): Promise<void> {
  const standard = await workflowsOf(repo, await defaultCommit(repo));
  const old = before && (await findCommit(repo.git, before));
  const [from, to] = [old ? await workflowsOf(repo, old) : standard, await workflowsOf(repo, after)];
  // An orphan branch, such as the gh-pages that jobs create every day, brings no workflow.
  if (to === from || to === standard || (!old && to === EMPTY_TREE)) return;
  const [first] = await changedPaths(repo.git, from, to, `${WORKFLOWS_FOLDER}/`);
  throw new Refusal(
    403,
    `refusing to allow a GitHub App to create or update workflow \`${first?.path}\` without \`workflows\` permission`,
  );
}

function checkNewName(repo: Repository, ref: string): void {
  if (!isValidRefName(ref)) throw new Refusal(422, `${ref} is not a valid ref name.`);
  const clash = [...repo.git.refs.keys()].find((other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`));
  if (clash) throw new Refusal(422, `Reference update failed: ${clash} exists; cannot create ${ref}`);
}

/**
 * Creates, moves or (with no `after`) deletes a ref, under every rule that binds a push.
 * `expect` sees the current SHA while no one else can move it, and refuses by throwing.
 */
export function changeRef(
  act: Act,
  ref: string,
  after: string | undefined,
  expect: (current: string | undefined) => void | Promise<void>,
): Promise<void> {
  const { repo, actor } = act;
  return repo.lock.add(async () => {
    const before = repo.git.refs.get(ref);
    if (ref.startsWith("refs/pull/")) throw new Refusal(422, "refs/pull/* is read-only.");
    if (ref.startsWith(QUEUE_REFS)) throw new Refusal(422, `${QUEUE_REFS}* is read-only.`);
    const object = after === undefined ? undefined : await repo.git.read(after);
    if (after !== undefined && !object) throw new Refusal(422, "Object does not exist");
    if (object && object.type !== "commit" && ref.startsWith("refs/heads/")) {
      throw new Refusal(422, "Object is not a commit");
    }
    await expect(before);
    if (before === after) return;
    if (!before) checkNewName(repo, ref);
    if (!after && ref === `refs/heads/${repo.defaultBranch}`)
      throw new Refusal(422, "Cannot delete the default branch");
    if (isBranchOrTag(ref)) {
      const commit = after && (await findCommit(repo.git, after));
      if (commit && !mayChangeWorkflows(actor)) await checkWorkflows(act, before, commit);
      await checkPush(act, ref, before, after);
    }
    await moveRef(act, ref, after);
  });
}

async function describe(repo: Repository, commit: Commit): Promise<PushedCommit> {
  const parent = commit.parents[0] ? (await readCommit(repo.git, commit.parents[0])).tree : EMPTY_TREE;
  return { commit, changes: await changedPaths(repo.git, parent, commit.tree) };
}

/**
 * Moves a ref unchecked, with all that follows from a push. The caller holds the repository's lock.
 * `onMoved` runs before anyone can see the move or hear of it.
 */
export async function moveRef(act: Act, ref: string, after: string | undefined, onMoved?: () => void): Promise<void> {
  const { world, repo, actor } = act;
  const before = repo.git.refs.get(ref);
  if (!isBranchOrTag(ref)) return repo.git.setRef(ref, after);

  const isBranch = ref.startsWith("refs/heads/");
  const head = after ? await findCommit(repo.git, after) : undefined;
  const since = before ?? (await defaultCommit(repo)).sha;
  const shas = isBranch && after ? await commitsBetween(repo.git, since, after) : [];
  const commits = await readCommits(repo.git, shas.slice(-MAX_PUSHED_COMMITS));
  const push = {
    ref,
    before: before ?? NO_SHA,
    after: after ?? NO_SHA,
    isForced: Boolean(before && after && !(isBranch && (await isAncestor(repo.git, before, after)))),
    commits: await Promise.all(commits.map((commit) => describe(repo, commit))),
    head: head && (await describe(repo, head)),
  };
  await repo.git.setRef(ref, after);
  onMoved?.();
  repo.pushedAt = world.now();
  if (isBranch) await followBranch(act, shortName(ref), after);
  world.emit("event", { name: "push", repo, sender: actor.account, push });
  if (ref === `refs/heads/${repo.defaultBranch}`) {
    for (const commit of commits) closeByKeyword(act, issuesNamedIn(world, repo, commit.message));
  }
}
