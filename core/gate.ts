import { approverIn, type Requirement } from "./config.ts";
import { isDrill, isScripted } from "./drill.ts";
import type { Context, PullFacts } from "./facts.ts";
import type { Ledger, Override, Review } from "./ledger.ts";
import type { Stop } from "./stop.ts";

export interface Candidate {
  head: string;
  mergeBase: string;
}

export const SECURITY = "security";

export type Verdict =
  | { state: "approved"; reviews: Review[] }
  | { state: "overridden"; override: Override }
  | { state: "rejected"; review: Review }
  | { state: "pending"; required: string };

/** What one pull request says about the gate on its head commit. */
export type Standing = { pull: number } & (
  | Verdict
  | { state: "published"; by: string }
  | { state: "stopped"; stop: Stop }
  | { state: "on_request"; why: NonNullable<PullFacts["onRequest"]> }
  | { state: "exempt" | "drill" | "ended" | "paused" | "no_rules" | "no_merge_base" }
);

/** Worst first. Only the last three are green. */
const ORDER: Standing["state"][] = [
  "drill",
  "rejected",
  "published",
  "stopped",
  "ended",
  "no_rules",
  "no_merge_base",
  "paused",
  "on_request",
  "pending",
  "overridden",
  "approved",
  "exempt",
];

/** A rejection's seal covers its findings, since a re-review takes the rest of that commit as read. */
export function sealOf(review: Omit<Review, "seal">, context: Context): string {
  const { head, mergeBase, required, approved, findings } = review;
  const open = JSON.stringify(findings.map(({ id, severity, path, message }) => [id, severity, path, message]));
  // So that no edit of the ledger passes a script's verdict off as an agent's.
  const judge = isScripted(review.agent) ? `\nscripted ${required}` : required;
  return context.seal(head, mergeBase, approved ? judge : `${judge} rejected ${open}`);
}

export function sealOverride({ head, mergeBase, by, reason }: Omit<Override, "seal">, context: Context): string {
  return context.seal(head, mergeBase, `\noverride by ${by}: ${reason}`);
}

/** The newest review for an entry of `gate.require`. One without the hub's seal is none, nor is a script's outside a drill. */
export function lastReview(
  ledger: Ledger | null,
  required: string,
  context: Context,
  on?: Candidate,
): Review | undefined {
  return ledger?.reviews.findLast(
    (review) =>
      review.required === required &&
      (!on || isOn(review, on)) &&
      isScripted(review.agent) === isDrill(ledger) &&
      review.seal === sealOf(review, context),
  );
}

export function isOn(a: Candidate, b: Candidate): boolean {
  return a.head === b.head && a.mergeBase === b.mergeBase;
}

export function rangeOf({ head, mergeBase }: Candidate): string {
  return `${mergeBase}...${head}`;
}

/** Each required approver's verdict on exactly this head and merge base. */
export function reviewsOn(ledger: Ledger | null, candidate: Candidate, context: Context): Review[] {
  return requirements(candidate, context).flatMap((required) => lastReview(ledger, required, context, candidate) ?? []);
}

/** Security comes first, and nobody else's approval stands in for it. Where the paths are not known, all apply. */
function requirements(candidate: Candidate, { rules, touched }: Context): string[] {
  const applies = (entry: Requirement): boolean =>
    typeof entry === "string" || !entry.paths || (touched.get(rangeOf(candidate))?.includes(approverIn(entry)) ?? true);
  return [...new Set([SECURITY, ...rules.config.gate.require.filter(applies).map(approverIn)])];
}

export function verdictOn(ledger: Ledger | null, candidate: Candidate, context: Context): Verdict {
  const override = ledger?.overrides.findLast(
    (each) => isOn(each, candidate) && each.seal === sealOverride(each, context),
  );
  if (override) return { state: "overridden", override };
  const reviews = reviewsOn(ledger, candidate, context);
  const rejection = reviews.find(({ approved }) => !approved);
  if (rejection) return { state: "rejected", review: rejection };
  const required = requirements(candidate, context).find((each) => !reviews.some((review) => review.required === each));
  return required ? { state: "pending", required } : { state: "approved", reviews };
}

export function isExempt(pull: PullFacts, { rules }: Context): boolean {
  return rules.blockers.length === 0 && rules.config.gate.scope === "quests" && !pull.holdsQuestCommits;
}

/** `ledger` is the one that tracks this pull request, if any does. */
export function standingOf(pull: PullFacts, ledger: Ledger | null, context: Context): Standing {
  const { number, head, mergeBase } = pull;
  const quest = ledger?.quest;
  if (isDrill(ledger)) return { pull: number, state: "drill" };
  if (!mergeBase) return { pull: number, state: "no_merge_base" };
  const verdict = { pull: number, ...verdictOn(ledger, { head, mergeBase }, context) };
  if (verdict.state === "overridden") return verdict;
  // Who has to approve is in the config, so without it no approval is known to be enough.
  if (context.rules.blockers.length > 0) return { pull: number, state: "no_rules" };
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

export function isGreen({ state }: Standing | Verdict): boolean {
  return state === "approved" || state === "overridden" || state === "exempt";
}
