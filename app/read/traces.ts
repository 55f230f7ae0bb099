// What an issue without a ledger shows of an earlier quest. Starting over unasked would undo a cancel, and forget what was spent.
import type { Labelling } from "../../core/facts.ts";
import { LEDGER_BRANCH, ledgerPath, questRefs } from "../../core/names.ts";
import { unless } from "../github/errors.ts";
import { DeletedLedger } from "../ledger-store.ts";
import type { Repository } from "../repository.ts";
import { keyOf, STATUS_KEY } from "../wording/markers.ts";
import type { IssueNode } from "./queries.ts";

/**
 * The last run that has refs, which a new one must not write over. Throws a `DeletedLedger` until a maintainer has been told,
 * and has set the label again.
 */
export async function readPastRun(
  { remote: { octokit, at, installation }, ledgers }: Repository,
  { number, comments }: IssueNode,
  { label, maySteer }: Labelling,
  hasBranch: boolean,
): Promise<number> {
  const signs = comments.nodes.flatMap(({ viewerDidAuthor, body, createdAt }) => {
    const key = (viewerDidAuthor && keyOf(body)) || "";
    const isNotice = key.startsWith("ledger-");
    return isNotice || key === STATUS_KEY ? [{ isNotice, at: Date.parse(createdAt) }] : [];
  });
  const last = signs.at(-1);
  // A first quest costs no request.
  if (!last && !hasBranch && !comments.pageInfo.hasPreviousPage) return 0;
  const prefix = questRefs(number);
  const refs = await octokit.paginate(octokit.rest.git.listMatchingRefs, { ...at, ref: prefix.slice(5, -1) });
  const runs = refs.flatMap(({ ref }) => (ref.startsWith(prefix) && Number.parseInt(ref.slice(prefix.length))) || []);
  // An uninstall deletes the ledgers and the refs, and leaves the comments.
  const wasBegun = runs.length > 0 || signs.some((sign) => !sign.isNotice && sign.at >= installation.installedAt);
  const isAskedAgain = maySteer && last?.isNotice && label.at > last.at;
  // A reading can be too early to show another hub's first save. This one's own save then fails, and it reads again.
  if (!wasBegun || isAskedAgain || (await ledgers.peek(number))) return Math.max(0, ...runs);
  const history = { ...at, sha: LEDGER_BRANCH, path: ledgerPath(number), per_page: 1 };
  const [deletion] = (await unless([404], octokit.rest.repos.listCommits(history)))?.data ?? [];
  throw new DeletedLedger(deletion?.sha ?? "branch");
}
