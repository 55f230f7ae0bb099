import type { Context, PullFacts } from "./facts.ts";
import type { Ledger, Review, Stop } from "./ledger.ts";

export interface Candidate {
  head: string;
  mergeBase: string;
}

/** What one pull request says about the gate on its head commit. */
export type Standing = { pull: number } & (
  | { state: "approved" | "rejected"; review: Review }
  | { state: "published"; by: string }
  | { state: "stopped"; stop: Stop }
  | { state: "on_request"; why: NonNullable<PullFacts["onRequest"]> }
  | { state: "exempt" | "pending" | "ended" | "no_rules" }
);

/** Worst first. Only the last two are green. */
const ORDER: Standing["state"][] = [
  "rejected",
  "published",
  "stopped",
  "ended",
  "no_rules",
  "on_request",
  "pending",
  "approved",
  "exempt",
];

/** The verdict on exactly this head and merge base. An approval without the hub's seal is no verdict. */
export function reviewOf(ledger: Ledger | null, { head, mergeBase }: Candidate, context: Context): Review | undefined {
  return ledger?.reviews.findLast(
    (review) =>
      review.head === head &&
      review.mergeBase === mergeBase &&
      (!review.approved || review.seal === context.seal(head, mergeBase)),
  );
}

export function isExempt(pull: PullFacts, { rules }: Context): boolean {
  return rules.problems.length === 0 && rules.config.gate.scope === "quests" && !pull.holdsQuestCommits;
}

/** `ledger` is the one that tracks this pull request, if any does. */
export function standingOf(pull: PullFacts, ledger: Ledger | null, context: Context): Standing {
  const { number, head, mergeBase } = pull;
  const review = mergeBase ? reviewOf(ledger, { head, mergeBase }, context) : undefined;
  const quest = ledger?.quest;
  if (review?.approved) return { pull: number, state: "approved", review };
  if (!quest && isExempt(pull, context)) return { pull: number, state: "exempt" };
  if (review) return { pull: number, state: "rejected", review };
  if (quest?.published?.commit === head) return { pull: number, state: "published", by: quest.published.by };
  if (quest && ledger.ended) return { pull: number, state: "ended" };
  if (ledger?.stop) return { pull: number, state: "stopped", stop: ledger.stop };
  if (context.rules.problems.length > 0 || !context.rules.hasWorkflow) return { pull: number, state: "no_rules" };
  if (!quest && pull.onRequest && ledger?.wanted !== head) {
    return { pull: number, state: "on_request", why: pull.onRequest };
  }
  return { pull: number, state: "pending" };
}

/** A check belongs to a commit, not to a pull request, so the worst of all that share the commit decides. */
export function gateOf(standings: Standing[]): Standing | undefined {
  return standings.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state) || a.pull - b.pull)[0];
}

export function isGreen({ state }: Standing): boolean {
  return state === "approved" || state === "exempt";
}
