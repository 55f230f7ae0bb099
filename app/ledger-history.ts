// The history of the ledgers' branch: where a damaged ledger is restored from, and what a clone must not have to fetch.
import { parseCommand } from "../core/commands.ts";
import { LEDGER_BRANCH, LEDGER_HISTORY, ledgerPath } from "../core/names.ts";
import { isRefusal, unless } from "./github/errors.ts";
import { mutate } from "./github/mutations.ts";
import type { Remote } from "./github/remote.ts";
import { DeletedLedger, type LedgerStore, LedgerTrouble, parseLedger } from "./ledger-store.ts";
import { accessCheck } from "./read/access.ts";
import { keyOf } from "./wording/markers.ts";
import { restoredText } from "./wording/replies.ts";
import { postComment } from "./write/comments.ts";

export const HISTORY = { commitsOnBranch: 1_000, versionsTried: 100 };

export function troubleKey({ blob }: LedgerTrouble): string {
  return `ledger-${blob ?? "refused"}`;
}

/** Moves a long history to a ref of its own, and starts the branch again from the same files. */
export async function archiveHistory(remote: Remote, repositoryId: string): Promise<void> {
  const { git, repos } = remote.octokit.rest;
  const { at } = remote;
  const query = { ...at, sha: LEDGER_BRANCH, per_page: 1 };
  try {
    const { data: beyond } = await repos.listCommits({ ...query, page: HISTORY.commitsOnBranch + 1 });
    const [tip] = beyond.length > 0 ? (await repos.listCommits(query)).data : [];
    if (!tip) return;
    const ref = `refs/${LEDGER_HISTORY}${new Date().toISOString().replace(/[-:.]/g, "")}`;
    await git.createRef({ ...at, ref, sha: tip.sha });
    const message = `Move the history to ${ref} [skip ci]`;
    const { data: root } = await git.createCommit({ ...at, message, tree: tip.commit.tree.sha, parents: [] });
    // REST's forced update would drop a save that came in between. This one then fails, and the next ending tries again.
    const update = { name: `refs/heads/${LEDGER_BRANCH}`, beforeOid: tip.sha, afterOid: root.sha, force: true };
    const [isMoved] = await mutate(remote, [["updateRefs", { repositoryId, refUpdates: [update] }]]);
    if (!isMoved) await git.deleteRef({ ...at, ref: ref.replace("refs/", "") });
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
}

/** Answers a `/quest restore` that came after the hub's comment on this trouble. True if the ledger can be read again. */
export async function restoreIfAsked(
  remote: Remote,
  ledgers: LedgerStore,
  number: number,
  trouble: LedgerTrouble,
): Promise<boolean> {
  const asked = await unansweredRestore(remote, number, troubleKey(trouble));
  if (!asked) return false;
  const version = await lastReadable(remote, ledgers, number);
  const replaced = trouble instanceof DeletedLedger ? undefined : trouble.blob;
  if (version && !(await ledgers.writeFile(ledgerPath(number), version.text, replaced))) return false;
  await postComment(remote, number, `comment-${asked.id}`, `@${asked.by} ${restoredText(number, version?.commit)}`);
  return version !== undefined;
}

async function unansweredRestore(
  remote: Remote,
  issue_number: number,
  since: string,
): Promise<{ id: number; by: string } | undefined> {
  const { octokit, at, appId } = remote;
  const comments = await octokit.paginate(octokit.rest.issues.listComments, { ...at, issue_number, per_page: 100 });
  const keys = comments.map(({ body = "", user, performed_via_github_app: app }) =>
    user?.type === "Bot" && app?.id === appId ? keyOf(body) : undefined,
  );
  const maySteer = accessCheck(remote);
  for (const { id, body = "", user } of keys.includes(since) ? comments.slice(keys.indexOf(since)) : []) {
    if (!user || parseCommand(body)?.name !== "restore" || keys.includes(`comment-${id}`)) continue;
    if (await maySteer({ __typename: user.type, login: user.login })) return { id, by: user.login };
  }
  return undefined;
}

async function lastReadable(
  remote: Remote,
  ledgers: LedgerStore,
  number: number,
): Promise<{ commit: string; text: string } | undefined> {
  const path = ledgerPath(number);
  let tried = 0;
  for await (const commit of commitsOf(remote, path)) {
    if (++tried > HISTORY.versionsTried) break;
    const file = await ledgers.readFile(path, commit);
    try {
      if (file && parseLedger(number, file.sha, file.text)) return { commit, text: file.text };
    } catch (error) {
      if (!(error instanceof LedgerTrouble)) throw error;
    }
  }
  return undefined;
}

/** Newest first, on the branch and then in each archive. */
async function* commitsOf({ octokit, at }: Remote, path: string): AsyncGenerator<string> {
  const archives = await octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref: LEDGER_HISTORY });
  for (const sha of [LEDGER_BRANCH, ...archives.map(({ object }) => object.sha).reverse()]) {
    const commits = await unless([404], octokit.rest.repos.listCommits({ ...at, sha, path, per_page: 100 }));
    yield* commits?.data.map((commit) => commit.sha) ?? [];
  }
}
