// The review of a pull request that was merged past the gate. It cannot hold anything back, so it tells whoever merged.
import type { Context, Facts, PullFacts } from "./facts.ts";
import { reviewsOn, verdictOn } from "./gate.ts";
import { emptyLedger, type Ledger } from "./ledger.ts";
import { approved } from "./start.ts";
import { carryOn, intend, liveJobs } from "./transitions.ts";

/** The ledger while such a review is owed. Undefined for any other pull request, and once the verdict is posted. */
export function inHindsight(
  stored: Ledger | null,
  { subject }: Facts,
  { number, head, bypass }: PullFacts,
  context: Context,
): Ledger | undefined {
  if (!bypass || subject.kind !== "pull") return undefined;
  const candidate = { head, mergeBase: bypass.mergeBase };
  const isJudged = verdictOn(stored, candidate, context).state !== "pending";
  if (stored?.bypassedBy) {
    const isPosted = reviewsOn(stored, candidate, context).every(({ postedOn }) => postedOn !== null);
    return isJudged && isPosted && liveJobs(stored).length === 0 ? undefined : stored;
  }
  if (isJudged) return undefined;

  const request = { ...approved(subject), by: subject.author };
  const ledger = stored ?? emptyLedger(number, request);
  const pull = { number, ...candidate, open: false };
  Object.assign(ledger, { request, pull, wanted: head, bypassedBy: bypass.by, ended: null, quiet: null });
  carryOn(ledger);
  intend(ledger, { kind: "notice" }, context);
  return ledger;
}
