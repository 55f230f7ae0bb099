// The lists that say which of a repository's issues and pull requests are worth a pass.
import { mayHoldCommand } from "../../core/commands.ts";
import { issueOfBranch, issueOfRef, LEDGER_BRANCH, questLabel } from "../../core/names.ts";
import { unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";

/** Covers the difference between GitHub's clock and ours, and a listing that lags. */
export const OVERLAP = 60_000;

/** As long as a rate limit can hold back what follows from a save. */
const LAST_SAVES = 3_600_000;

export interface Listed {
  number: number;
  updated_at?: string;
  pull_request?: unknown;
  labels: (string | { name?: string })[];
}

export async function listChanged({ installation, octokit, at, id }: Remote, since: number): Promise<Listed[]> {
  const query = { ...at, state: "all", sort: "updated", direction: "desc", per_page: 100 } as const;
  let changed: Listed[] = [];
  // The address never changes, so that an idle repository answers 304.
  await installation.ifChanged(
    `${id}:issues`,
    (headers) => octokit.rest.issues.listForRepo({ ...query, headers }),
    async ({ data }) => {
      changed = data.filter(({ updated_at }) => Date.parse(updated_at) >= since);
      if (changed.length < query.per_page) return;
      changed = await octokit.paginate(octokit.rest.issues.listForRepo, {
        ...query,
        since: new Date(since).toISOString(),
      });
    },
  );
  return changed;
}

/** Has the next `listChanged` list its issues again, though nothing more has changed. */
export function listAgain({ installation, id }: Remote): void {
  installation.doubt(`${id}:issues`);
}

/** Some commands work on any issue. */
export async function listCommanded({ octokit, at }: Remote, since: number): Promise<number[]> {
  const query = { ...at, since: new Date(since).toISOString(), per_page: 100 };
  const comments = await octokit.paginate(octokit.rest.issues.listCommentsForRepo, query);
  return comments
    .filter(({ user, body = "" }) => user?.type === "User" && mayHoldCommand(body))
    .map(({ issue_url }) => Number(issue_url.slice(issue_url.lastIndexOf("/") + 1)));
}

/** The open issues that have a quest's label. */
export async function listLabelled({ octokit, at }: Remote, label: string): Promise<number[]> {
  const all = await octokit.paginate(octokit.rest.issues.listLabelsForRepo, { ...at, per_page: 100 });
  const lists = all
    .filter(({ name }) => questLabel(name, label))
    .map(({ name }) =>
      octokit.paginate(octokit.rest.issues.listForRepo, { ...at, state: "open", per_page: 100, labels: name }),
    );
  return ((await unless([410], Promise.all(lists))) ?? []).flat().map(({ number }) => number);
}

/** The ledgers that were saved last. A hub that stopped may have had more to do for them, even for one that has ended. */
async function listLastSaved({ octokit, at }: Remote): Promise<number[]> {
  const { data } = await octokit.rest.repos.listCommits({ ...at, sha: `refs/heads/${LEDGER_BRANCH}`, per_page: 100 });
  const timeOf = (saved = data[0]): number => Date.parse(saved?.commit.committer?.date ?? "");
  return data
    .filter((saved) => timeOf(saved) > timeOf() - LAST_SAVES)
    .flatMap(({ commit }) => /^Save quests\/\d+\/(\d+)\.json/.exec(commit.message)?.[1] ?? [])
    .map(Number);
}

/** A quest has its branch or its refs until it ends, even if it was merged unseen. */
export async function listBegun(remote: Remote, andLastSaved = false): Promise<number[]> {
  const { octokit, at } = remote;
  const lists = ["heads/quest", "questline"].map((ref) =>
    octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref }),
  );
  const refs = (await Promise.all(lists)).flat();
  const hasLedgers = refs.some(({ ref }) => ref === `refs/heads/${LEDGER_BRANCH}`);
  return [
    ...refs.flatMap(({ ref }) => issueOfBranch(ref.replace("refs/heads/", "")) ?? issueOfRef(ref) ?? []),
    ...(andLastSaved && hasLedgers ? await listLastSaved(remote) : []),
  ];
}

/** A merge queue's branches are the only trace of a `merge_group` event that was lost. */
export async function forEachQueue(remote: Remote, settle: (base: string) => Promise<void>): Promise<void> {
  const { installation, octokit, at, id } = remote;
  await installation.ifChanged(
    `${id}:queue`,
    (headers) => octokit.rest.git.listMatchingRefs({ ...at, ref: "heads/gh-readonly-queue", headers }),
    async ({ data }) => {
      const bases = data.flatMap(
        ({ ref }) => /^refs\/heads\/gh-readonly-queue\/(.+)\/pr-\d+-\w+$/.exec(ref)?.[1] ?? [],
      );
      for (const base of new Set(bases)) await settle(base);
    },
  );
}
