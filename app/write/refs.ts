// A quest's branch and its refs. Each function can run twice and do no more than once.
import type { Act, QuestLedger } from "../../core/ledger.ts";
import { anchorRef, branchOf, questRefs } from "../../core/names.ts";
import { isRefusal, unless } from "../github/errors.ts";
import type { Remote } from "../github/remote.ts";
import { commitMessage } from "../wording/pull.ts";

const bare = (ref: string): string => ref.replace(/^refs\//, "");
const branchRef = (ledger: QuestLedger): string => `refs/heads/${branchOf(ledger)}`;

async function readRef({ octokit, at }: Remote, ref: string): Promise<string | undefined> {
  return (await unless([404], octokit.rest.git.getRef({ ...at, ref: bare(ref) })))?.data.object.sha;
}

async function moveRef({ octokit, at }: Remote, ref: string, sha: string, force: boolean): Promise<void> {
  await octokit.rest.git.updateRef({ ...at, ref: bare(ref), sha, force });
}

/** Resolves to where the ref is: at `sha`, unless it was there already. */
async function createRef(remote: Remote, ref: string, sha: string): Promise<string> {
  try {
    await remote.octokit.rest.git.createRef({ ...remote.at, ref, sha });
    return sha;
  } catch (error) {
    const existing = isRefusal(error) ? await readRef(remote, ref) : undefined;
    if (!existing) throw error;
    return existing;
  }
}

export async function createAnchor(remote: Remote, ledger: QuestLedger): Promise<string> {
  const { start, anchor, run } = ledger.quest;
  const message = commitMessage(ledger.number, `Hold the check runs of quest ${ledger.number}, run ${run}`);
  const commit = { ...remote.at, message, tree: start.tree, parents: [start.commit] };
  return await createRef(
    remote,
    anchorRef(ledger),
    anchor ?? (await remote.octokit.rest.git.createCommit(commit)).data.sha,
  );
}

/** Made at the start, because GitHub refuses this App a new branch once the default branch's workflows have moved on. */
export async function openBranch(remote: Remote, ledger: QuestLedger): Promise<void> {
  const { delivered, replaces } = ledger.quest;
  const tip = await createRef(remote, branchRef(ledger), delivered);
  if (tip !== delivered && tip === replaces) await moveRef(remote, branchRef(ledger), delivered, true);
}

/** Only ever forwards, so that nobody's push is lost. */
export async function advanceBranch(remote: Remote, ledger: QuestLedger, commit: string): Promise<void> {
  try {
    await moveRef(remote, branchRef(ledger), commit, false);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const tip = await createRef(remote, branchRef(ledger), commit);
    // An earlier try may have moved it, and a person pushed on top of that.
    if (tip !== commit && !(await descends(remote, tip, commit))) throw error;
  }
}

async function descends({ octokit, at }: Remote, tip: string, from: string): Promise<boolean> {
  const request = { ...at, basehead: `${from}...${tip}`, per_page: 1 };
  return (await unless([404], octokit.rest.repos.compareCommitsWithBasehead(request)))?.data.status === "ahead";
}

export async function keepWork(remote: Remote, { ref, commit, exists }: Extract<Act, { kind: "keep" }>): Promise<void> {
  const moved =
    exists &&
    (await unless(
      [404, 422],
      moveRef(remote, ref, commit, true).then(() => true),
    ));
  if (!moved && (await createRef(remote, ref, commit)) !== commit) await moveRef(remote, ref, commit, true);
}

export async function cleanUp(
  remote: Remote,
  ledger: QuestLedger,
  act: Extract<Act, { kind: "clean" }>,
): Promise<void> {
  const { octokit, at } = remote;
  const prefix = questRefs(ledger.number);
  const refs =
    act.runs.length > 0
      ? await octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref: bare(prefix).slice(0, -1) })
      : [];
  const doomed = refs
    .map(({ ref }) => ref)
    .filter((ref) => act.runs.some((run) => ref.startsWith(`${prefix}${run}/`)))
    .filter((ref) => !act.sparesWork || ref.endsWith("/checks"));
  // A branch that has moved since holds someone's commits.
  if (act.branchAt && (await readRef(remote, branchRef(ledger))) === act.branchAt) doomed.push(branchRef(ledger));
  for (const ref of doomed) await unless([404, 422], octokit.rest.git.deleteRef({ ...at, ref: bare(ref) }));
}
