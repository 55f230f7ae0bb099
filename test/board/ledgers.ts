import type { Octokit } from "@octokit/rest";
import type { Ledger } from "../../core/ledger.ts";
import { LEDGER_BRANCH, ledgerPath } from "../../core/names.ts";

/** Makes these a repository's only ledgers, in one commit. */
export async function storeLedgers({ git }: Octokit["rest"], at: { owner: string; repo: string }, ledgers: Ledger[]) {
  const tree = ledgers.map(
    (ledger) =>
      ({ path: ledgerPath(ledger.number), mode: "100644", type: "blob", content: JSON.stringify(ledger) }) as const,
  );
  const ref = `heads/${LEDGER_BRANCH}`;
  const parents = (await git.listMatchingRefs({ ...at, ref })).data.map(({ object }) => object.sha);
  const made = await git.createTree({ ...at, tree });
  const { sha } = (await git.createCommit({ ...at, message: "Store ledgers", tree: made.data.sha, parents })).data;
  await (parents.length > 0 ? git.updateRef({ ...at, ref, sha }) : git.createRef({ ...at, ref: `refs/${ref}`, sha }));
}
