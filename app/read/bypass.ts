// Pull requests that were merged past a required gate, as an admin may while the hub is down.
import type { PullFacts } from "../../core/facts.ts";
import type { Ledger } from "../../core/ledger.ts";
import { GATE } from "../../core/names.ts";
import type { Rules } from "../../core/rules.ts";
import { ask } from "../github/graphql.ts";
import { isActionsBot, type Remote } from "../github/remote.ts";
import type { Repository } from "../repository.ts";
import { readGate } from "../write/gate-sign.ts";
import { questIssueOf } from "../write/gate.ts";
import { gateRequirements } from "./branch-rules.ts";
import { compare } from "./pulls.ts";
import { type CheckNode, type PullNode, ROLLUP, type Rollup } from "./queries.ts";

const LOOK_BACK = 7 * 86_400_000;

/** Otherwise a comment on an old pull request, or the installation itself, would start reviews of history. */
function isRecent({ installation }: Remote, mergedAt: string | null): boolean {
  return mergedAt !== null && Date.parse(mergedAt) >= Math.max(installation.installedAt, Date.now() - LOOK_BACK);
}

/** `ledger` is the pull request's own. */
export async function readBypass(
  { remote, ledgers }: Repository,
  node: PullNode,
  ledger: Ledger | null,
  rules: Rules,
): Promise<PullFacts["bypass"]> {
  const head = node.headRefOid;
  if (node.state !== "MERGED" || ledger?.ended === "merged" || !rules.hasWorkflow) return undefined;
  if (ledger?.bypassedBy && ledger.pull) return { by: ledger.bypassedBy, mergeBase: ledger.pull.mergeBase };
  if ((await readGate(remote, head))?.conclusion === "success") return undefined;
  // While a team only watches the gate, merging past it is no bypass.
  if ((await gateRequirements(remote, node.baseRefName)).length === 0) return undefined;
  const issue = questIssueOf(node);
  const quest = issue === undefined ? null : await ledgers.latest(issue);
  if (quest?.reviews.some((review) => review.head === head && !review.approved)) return undefined;

  const { data } = await remote.octokit.rest.pulls.get({ ...remote.at, pull_number: node.number });
  if (!isRecent(remote, data.merged_at)) return undefined;
  // The base branch has the change by now, so it is compared as it was.
  const before = { baseRef: { target: { oid: data.base.sha } }, headRefOid: head };
  const { mergeBase, holdsQuestCommits } = await compare(remote, before);
  const isExempt = rules.config.gate.scope === "quests" && !holdsQuestCommits;
  return mergeBase && mergeBase !== head && !isExempt ? { by: data.merged_by?.login ?? "ghost", mergeBase } : undefined;
}

/** Those that may be, for a hub that has just started. Two requests, however many were merged. */
export async function listUngated(remote: Remote): Promise<number[]> {
  const query = { ...remote.at, state: "closed", sort: "updated", direction: "desc", per_page: 100 } as const;
  const merged = (await remote.octokit.rest.pulls.list(query)).data.filter(({ merged_at }) =>
    isRecent(remote, merged_at),
  );
  if (merged.length === 0) return [];
  const fields = merged.map(({ number, head }) => `pull${number}: object(oid: "${head.sha}") { ${ROLLUP} }`);
  const text = `query($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${fields.join(" ")} } }`;
  const heads = await ask<Record<string, Rollup | null>>(remote, text, {});
  const isGreen = ({ name, conclusion, state, checkSuite }: CheckNode): boolean =>
    name === GATE &&
    (isActionsBot(remote)
      ? state === "SUCCESS"
      : conclusion === "SUCCESS" && checkSuite?.app?.databaseId === remote.appId);
  return merged
    .map(({ number }) => number)
    .filter((number) => !heads[`pull${number}`]?.statusCheckRollup?.contexts.nodes.some(isGreen));
}
