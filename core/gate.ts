import type { Context, PullFacts } from "./facts.ts";
import type { Ledger, Review } from "./ledger.ts";
import type { Stop } from "./stop.ts";

export interface Candidate {
  head: string;
  mergeBase: string;
}

export const SECURITY = "security";

export type Verdict =
  | { state: "approved"; reviews: Review[] }
  | { state: "rejected"; review: Review }
  | { state: "pending"; required: string };

/** What one pull request says about the gate on its head commit. */
export type Standing = { pull: number } & (
  | Verdict
  | { state: "published"; by: string }
  | { state: "stopped"; stop: Stop }
  | { state: "on_request"; why: NonNullable<PullFacts["onRequest"]> }
  | { state: "exempt" | "ended" | "paused" | "no_rules" | "no_merge_base" }
);

/** Worst first. Only the last two are green. */
const ORDER: Standing["state"][] = [
  "rejected",
  "published",
  "stopped",
  "ended",
  "no_rules",
  "no_merge_base",
  "paused",
  "on_request",
  "pending",
  "approved",
  "exempt",
];

/** Each required approver's verdict on exactly this head and merge base. An approval without the hub's seal is none. */
export function reviewsOn(ledger: Ledger | null, { head, mergeBase }: Candidate, context: Context): Review[] {
  return requirements(context).flatMap(
    (required) =>
      ledger?.reviews.findLast(
        (review) =>
          review.head === head &&
          review.mergeBase === mergeBase &&
          review.required === required &&
          (!review.approved || review.seal === context.seal(head, mergeBase, required)),
      ) ?? [],
  );
}

/** Security comes first, and nobody else's approval stands in for it. */
function requirements({ rules }: Context): string[] {
  return [...new Set([SECURITY, ...rules.config.gate.require])];
}

export function verdictOn(ledger: Ledger | null, candidate: Candidate, context: Context): Verdict {
  const reviews = reviewsOn(ledger, candidate, context);
  const rejection = reviews.find(({ approved }) => !approved);
  if (rejection) return { state: "rejected", review: rejection };
  const required = requirements(context).find((each) => !reviews.some((review) => review.required === each));
  return required ? { state: "pending", required } : { state: "approved", reviews };
}

export function isExempt(pull: PullFacts, { rules }: Context): boolean {
  return rules.blockers.length === 0 && rules.config.gate.scope === "quests" && !pull.holdsQuestCommits;
}

/** `ledger` is the one that tracks this pull request, if any does. */
export function standingOf(pull: PullFacts, ledger: Ledger | null, context: Context): Standing {
  const { number, head, mergeBase } = pull;
  const quest = ledger?.quest;
  // Who has to approve is in the config, so without it no approval is known to be enough.
  if (context.rules.blockers.length > 0) return { pull: number, state: "no_rules" };
  if (!mergeBase) return { pull: number, state: "no_merge_base" };
  const verdict = { pull: number, ...verdictOn(ledger, { head, mergeBase }, context) };
  if (verdict.state === "approved") return verdict;
  if (!quest && isExempt(pull, context)) return { pull: number, state: "exempt" };
  if (verdict.state === "rejected") return verdict;
  if (quest?.published?.commit === head) return { pull: number, state: "published", by: quest.published.by };
  if (quest && ledger.ended) return { pull: number, state: "ended" };
  if (quest?.pausedBy) return { pull: number, state: "paused" };
  if (ledger?.stop) return { pull: number, state: "stopped", stop: ledger.stop };
  if (!context.rules.hasWorkflow) return { pull: number, state: "no_rules" };
  if (!quest && pull.onRequest && ledger?.wanted !== head) {
    return { pull: number, state: "on_request", why: pull.onRequest };
  }
  return verdict;
}

/** A check belongs to a commit, not to a pull request, so the worst of all that share the commit decides. */
export function gateOf(standings: Standing[]): Standing | undefined {
  return standings.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state) || a.pull - b.pull)[0];
}

export function isGreen({ state }: Standing): boolean {
  return state === "approved" || state === "exempt";
}
