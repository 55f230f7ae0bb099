import { type Commit, readCommit, readCommits, writeCommit } from "../git/commits.ts";
import { commitsBetween, mergeTree } from "../git/history.ts";
import { isAllGreen } from "./checks.ts";
import { branchTip, identityOf, signedCommit } from "./commits.ts";
import { comesFrom, markMerged, openPulls, restack } from "./pulls.ts";
import type { MergeMethod, Pull, PullRequest, Repository } from "./records.ts";
import { moveRef } from "./refs.ts";
import { Refusal } from "./refusal.ts";
import { BEHIND, checkPush, mergeBlockers, RuleViolation } from "./rulesets.ts";
import type { Act } from "./world.ts";

export interface MergeInput {
  merge_method: MergeMethod;
  sha?: string;
  commit_title?: string;
  commit_message?: string;
}

export interface Mergeability {
  mergeable: boolean | null;
  mergeable_state: string;
}

const METHOD_NAMES = { merge: "Merge commits", squash: "Squash merges", rebase: "Rebase merges" };

export const NOT_COMPUTED: Mergeability = { mergeable: null, mergeable_state: "unknown" };

export async function mergeability(repo: Repository, { pull, closed }: PullRequest): Promise<Mergeability> {
  const tip = branchTip(repo, pull.base);
  if (closed || !tip) return NOT_COMPUTED;
  if (!(await mergeTree(repo.git, tip, pull.headSha))) return { mergeable: false, mergeable_state: "dirty" };
  const blockers = await mergeBlockers(repo, pull, tip);
  const states = {
    draft: pull.isDraft,
    behind: blockers.includes(BEHIND),
    blocked: blockers.length > 0,
    unstable: !isAllGreen(repo, pull.headSha),
  };
  return { mergeable: true, mergeable_state: Object.entries(states).find(([, holds]) => holds)?.[0] ?? "clean" };
}

async function rebase({ world, repo, actor }: Act, onto: string, head: string): Promise<Commit> {
  const { git } = repo;
  let tip = await readCommit(git, onto);
  for (const commit of await readCommits(git, await commitsBetween(git, onto, head))) {
    if (commit.parents.length > 1) continue;
    // Git 2.39 cannot be told a merge base, so the tip's tree is grafted onto this commit's parent.
    const graft = await writeCommit(git, { ...commit, tree: tip.tree, message: "graft" });
    const tree = await mergeTree(git, graft.sha, commit.sha);
    if (!tree) throw new Refusal(405, "This branch can't be rebased");
    tip = await writeCommit(git, { ...commit, tree, parents: [tip.sha], committer: identityOf(world, actor.account) });
  }
  return tip;
}

export async function combine(
  act: Act,
  issue: PullRequest,
  tip: string,
  tree: string,
  input: MergeInput,
): Promise<Commit> {
  const { world, repo } = act;
  const { pull, number, title } = issue;
  const message = (subject: string, body: string): string =>
    `${input.commit_title ?? subject}\n\n${input.commit_message ?? body}`;
  if (input.merge_method === "rebase") return rebase(act, tip, pull.headSha);
  if (input.merge_method === "merge") {
    const subject = `Merge pull request #${number} from ${pull.headRepo.owner.login}/${pull.head}`;
    return signedCommit(act, { tree, parents: [tip, pull.headSha], message: message(subject, title) });
  }
  const commits = await readCommits(repo.git, await commitsBetween(repo.git, tip, pull.headSha));
  const squashed = message(`${title} (#${number})`, commits.map((commit) => `* ${commit.message}`).join("\n\n"));
  return signedCommit(act, { tree, parents: [tip], message: squashed, author: identityOf(world, issue.author) });
}

/** A branch stays when a rule protects it or another pull request comes from it. */
async function deleteHead(act: Act, pull: Pull, tip: string): Promise<void> {
  const ref = `refs/heads/${pull.head}`;
  const isAllowed = await checkPush(act, ref, pull.headSha, undefined).then(
    () => true,
    () => false,
  );
  const isInUse =
    pull.head === act.repo.defaultBranch || openPulls(act.repo).some((it) => comesFrom(it.pull, act.repo, pull.head));
  if (!isAllowed || isInUse) return;
  await restack(act, pull, tip);
  await moveRef(act, ref, undefined);
}

/** Moves the base to the commit that merges a pull request. The caller holds the repository's lock. */
export async function land(act: Act, issue: PullRequest, sha: string): Promise<void> {
  const { repo, pull } = issue;
  await moveRef(act, `refs/heads/${pull.base}`, sha, () => markMerged(act, issue, sha));
  if (repo.deletesBranchOnMerge && pull.headRepo === repo) await deleteHead(act, pull, sha);
}

/** Merges a pull request and gives the base branch's new tip. */
export function mergePull(act: Act, issue: PullRequest, input: MergeInput): Promise<string> {
  const { repo, actor } = act;
  const { pull } = issue;
  return repo.lock.add(async () => {
    const tip = branchTip(repo, pull.base);
    if (issue.closed || !tip) throw new Refusal(405, "Pull Request is not mergeable");
    if (pull.isDraft) throw new Refusal(405, "Pull Request is still a draft");
    if (input.sha !== undefined && input.sha !== pull.headSha) {
      throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
    }
    if (!repo.mergeMethods.includes(input.merge_method)) {
      throw new Refusal(405, `${METHOD_NAMES[input.merge_method]} are not allowed on this repository.`);
    }
    const tree = await mergeTree(repo.git, tip, pull.headSha);
    if (!tree) throw new Refusal(405, "Pull Request has merge conflicts");
    const blockers = await mergeBlockers(repo, pull, tip, { actor, method: input.merge_method });
    if (blockers.length > 0) throw new RuleViolation(blockers, 405);

    const { sha } = await combine(act, issue, tip, tree, input);
    await land(act, issue, sha);
    return sha;
  });
}
