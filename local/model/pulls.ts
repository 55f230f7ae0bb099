import { type Diff, diff } from "../git/diff.ts";
import { commitsBetween, isAncestor, mergeBase } from "../git/history.ts";
import { EMPTY_TREE } from "../git/store.ts";
import { closeByKeyword, issuesClosedBy } from "./closing.ts";
import { branchTip } from "./commits.ts";
import { headLabel, locate } from "./forks.ts";
import {
  announce,
  checkIssueText,
  closeIssue,
  createIssue,
  editIssue,
  isPullRequest,
  type IssueText,
  record,
  reopenIssue,
} from "./issues.ts";
import type { Pull, PullRequest, Repository } from "./records.ts";
import { invalid, Refusal } from "./refusal.ts";
import { followThreads } from "./review-threads.ts";
import { rulesOn } from "./rulesets.ts";
import { dismissReview, standingVerdicts } from "./verdicts.ts";
import type { Act } from "./world.ts";

export function openPulls(repo: Repository): PullRequest[] {
  return repo.issues.filter(isPullRequest).filter((issue) => !issue.closed);
}

export function comesFrom(pull: Pull, repo: Repository, branch: string): boolean {
  return pull.headRepo === repo && pull.head === branch;
}

/** What `head` changes since it left `base`. */
export async function diffSinceFork(repo: Repository, base: string, head: string): Promise<Diff> {
  return diff(repo.git, (await mergeBase(repo.git, base, head)) ?? EMPTY_TREE, head);
}

type Range = Pick<Pull, "baseSha" | "headSha" | "size">;

async function measure(repo: Repository, baseSha: string, headSha: string): Promise<Range> {
  const { files } = await diffSinceFork(repo, baseSha, headSha);
  const size = {
    commits: (await commitsBetween(repo.git, baseSha, headSha)).length,
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
    files: files.length,
  };
  return { baseSha, headSha, size };
}

function noSuchBranch(field: "head" | "base"): Refusal {
  return new Refusal(422, "Validation Failed", [{ resource: "PullRequest", field, code: "invalid" }]);
}

/** Refuses a pair of branches between which no pull request (other than `self`) can be open. */
async function checkBranches(
  repo: Repository,
  base: string,
  source: Pick<Pull, "headRepo" | "head">,
  self?: PullRequest,
): Promise<Range> {
  const { headRepo, head } = source;
  const [baseSha, headSha] = [branchTip(repo, base), branchTip(headRepo, head)];
  if (!baseSha || !headSha) throw noSuchBranch(baseSha ? "head" : "base");
  if (openPulls(repo).some((it) => it !== self && comesFrom(it.pull, headRepo, head) && it.pull.base === base)) {
    throw invalid("PullRequest", `A pull request already exists for ${headLabel(source)}.`);
  }
  const fork = await mergeBase(repo.git, baseSha, headSha);
  if (!fork) throw invalid("PullRequest", `The ${head} branch has no history in common with ${base}`);
  if (fork === headSha) throw invalid("PullRequest", `No commits between ${base} and ${head}`);
  return measure(repo, baseSha, headSha);
}

async function setRange(repo: Repository, issue: PullRequest, range: Range): Promise<void> {
  await repo.git.setRef(`refs/pull/${issue.number}/head`, range.headSha);
  Object.assign(issue.pull, range);
  await followThreads(issue, issue.pull.reviews);
}

export function createPull(
  act: Act,
  input: IssueText & { title: string; head: string; base: string; draft?: boolean },
): Promise<PullRequest> {
  const { world, repo } = act;
  const { home: headRepo, name } = locate(world, repo, input.head);
  if (!headRepo) throw noSuchBranch("head");
  const head = name.replace(/^refs\/heads\//, "");
  const base = input.base.replace(/^refs\/heads\//, "");
  return repo.lock.add(async () => {
    const range = await checkBranches(repo, base, { headRepo, head });
    const pull = {
      id: world.nextId(),
      headRepo,
      head,
      base,
      isDraft: input.draft ?? false,
      reviews: [],
      requestedReviewers: [],
      ...range,
    };
    const issue = createIssue(act, input, [], pull) as PullRequest;
    await setRange(repo, issue, range);
    return issue;
  });
}

function baseChange(pull: Pull): object {
  return { base: { ref: { from: pull.base }, sha: { from: pull.baseSha } } };
}

export function updatePull(
  act: Act,
  issue: PullRequest,
  input: IssueText & { base?: string; state?: "open" | "closed" },
): Promise<void> {
  const { repo } = act;
  const { pull } = issue;
  return repo.lock.add(async () => {
    checkIssueText(input);
    const { base = pull.base } = input;
    const isRetargeted = base !== pull.base;
    const isReopened = input.state === "open" && issue.closed !== undefined;
    if (isReopened && pull.merged) throw invalid("PullRequest", "state cannot be changed. It is merged.", "state");
    if (isRetargeted && issue.closed) {
      throw invalid("PullRequest", "Cannot change the base branch of a closed pull request.", "base");
    }
    const changes = isRetargeted ? baseChange(pull) : {};
    if (isRetargeted || isReopened) await setRange(repo, issue, await checkBranches(repo, base, pull, issue));
    pull.base = base;
    editIssue(act, issue, input, changes);
    if (isReopened) reopenIssue(act, issue);
    if (input.state === "closed") closeIssue(act, issue);
  });
}

export function setDraft(act: Act, issue: PullRequest, isDraft: boolean): void {
  if (issue.pull.isDraft === isDraft) return;
  issue.pull.isDraft = isDraft;
  announce(act, issue, isDraft ? "converted_to_draft" : "ready_for_review");
}

export function markMerged(act: Act, issue: PullRequest, sha: string): void {
  issue.pull.merged = { at: act.world.now(), by: act.actor.account, sha };
  record(act, issue, { event: "merged" });
  closeIssue(act, issue);
  closeByKeyword(act, issuesClosedBy(act.world, issue));
}

/** Moves the pull requests that were stacked on a merged one to its base. The caller holds the repository's lock. */
export async function restack(act: Act, merged: Pull, tip: string): Promise<void> {
  for (const issue of openPulls(act.repo).filter(
    ({ pull }) => pull.base === merged.head && !comesFrom(pull, act.repo, merged.base),
  )) {
    const changes = baseChange(issue.pull);
    await setRange(act.repo, issue, await measure(act.repo, tip, issue.pull.headSha));
    issue.pull.base = merged.base;
    editIssue(act, issue, {}, changes);
  }
}

function dismissStale(act: Act, issue: PullRequest): void {
  const rules = rulesOn(act.repo, issue.pull.base, "pull_request");
  if (!rules.some((rule) => rule.parameters.dismiss_stale_reviews_on_push)) return;
  for (const review of standingVerdicts(issue.pull)) if (review.state === "APPROVED") dismissReview(act, issue, review);
}

/** Brings open pull requests in line with a branch that moved to `sha` or was deleted. */
export async function followBranch(pusher: Act, branch: string, sha: string | undefined): Promise<void> {
  const pushed = pusher.repo;
  for (const issue of [...openPulls(pushed), ...(pushed.parent ? openPulls(pushed.parent) : [])]) {
    const { repo, pull } = issue;
    const act = { ...pusher, repo };
    const isHead = comesFrom(pull, pushed, branch);
    if (!isHead && (repo !== pushed || pull.base !== branch)) continue;
    if (!sha) closeIssue(act, issue);
    else if (isHead) {
      const details = { before: pull.headSha, after: sha };
      await setRange(repo, issue, await measure(repo, branchTip(repo, pull.base) ?? pull.baseSha, sha));
      announce(act, issue, "synchronize", { details });
      dismissStale(act, issue);
      if (pull.size.commits === 0) closeIssue(act, issue);
    } else if (await isAncestor(repo.git, pull.headSha, sha)) markMerged(act, issue, sha);
  }
}
