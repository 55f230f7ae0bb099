// Records a gate review, and decides when one is overtaken.
import type { Context } from "./facts.ts";
import { type Candidate, isOn, lastReview, sealOf, SECURITY } from "./gate.ts";
import type { Ledger, Work } from "./ledger.ts";
import { fold } from "./text.ts";
import { cancelJobs } from "./transitions.ts";
import { blocking, type Finding, type Verdict } from "./verdict.ts";

const KEPT_REVIEWS = 30;

export function takeVerdict(
  ledger: Ledger,
  work: Work,
  verdict: Verdict,
  model: string | null,
  context: Context,
): void {
  const { commit: head, parent: mergeBase, required = SECURITY } = work;
  const findings = identified(ledger, verdict.findings ?? [], lastReview(ledger, required, context)?.findings ?? []);
  const approved = verdict.verdict === "approve" && blocking(findings, context.rules.config.gate.block_on).length === 0;
  const agent = work.agent ?? required;
  const review = {
    head,
    mergeBase,
    required,
    approved,
    agent,
    model,
    summary: verdict.summary,
    findings,
    postedOn: null,
  };
  ledger.reviews = [...ledger.reviews.slice(1 - KEPT_REVIEWS), { ...review, seal: sealOf(review, context) }];
}

/** A finding that is still open keeps its id: the one that the agent gave, or that of one with the same words or place. */
function identified(ledger: Ledger, findings: Finding[], earlier: Finding[]): Finding[] {
  const open = new Set(earlier);
  const ids = new Map<Finding, string | undefined>();
  const likenesses: ((a: Finding, b: Finding) => boolean)[] = [
    (a, b) => fold(a.id ?? "") === fold(b.id ?? ""),
    (a, b) => a.path === b.path && a.message === b.message,
    (a, b) => a.path === b.path && Boolean(a.line) && a.line === b.line && a.severity === b.severity,
  ];
  for (const isSame of likenesses) {
    for (const finding of findings.filter((each) => !ids.has(each))) {
      const match = [...open].find((each) => isSame(finding, each));
      if (match && open.delete(match)) ids.set(finding, match.id);
    }
  }
  return findings.map((finding) => ({ ...finding, id: ids.get(finding) ?? `F${++ledger.serial}` }));
}

/** Cancels a review of what is no longer the candidate. Returns when the next may begin, if that is not yet. */
export function supersede(ledger: Ledger, candidate: Candidate | null, context: Context): number | undefined {
  const { now, rules } = context;
  const stale = ledger.jobs.filter(({ assignment: work }) => {
    if (work?.kind !== "security") return false;
    return candidate ? !isOn(candidate, { head: work.commit, mergeBase: work.parent }) : !ledger.quest;
  });
  cancelJobs(ledger, stale, context);
  if (ledger.quiet && ledger.quiet.until <= now) ledger.quiet = null;
  if (candidate && (stale.length > 0 || (ledger.quiet && ledger.quiet.head !== candidate.head))) {
    ledger.quiet = rules.config.gate.quiet_seconds
      ? { head: candidate.head, until: now + 1000 * rules.config.gate.quiet_seconds }
      : null;
  }
  return ledger.quiet?.until;
}
