// The commands about a pull request's gate.
import { TaskSettings } from "../config.ts";
import type { Saying } from "../facts.ts";
import { track, wantReview } from "../follow.ts";
import { isExempt, sealOverride, standingOf } from "../gate.ts";
import { emptyLedger, isQuest, type Ledger } from "../ledger.ts";
import { repairFindings } from "../repairs.ts";
import { approved, startQuest } from "../start.ts";
import { cut, oneLine } from "../text.ts";
import { cancelJobs, intend, lift } from "../transitions.ts";
import { visibleText } from "../visible-text.ts";
import type { Order, Outcome } from "./order.ts";
import { retry, tryAgain } from "./quest.ts";

export function review(ledger: Ledger | null, { facts, context }: Order): Ledger | Saying {
  const { pull } = facts;
  if (isQuest(ledger) || pull?.state !== "open" || isExempt(pull, context) || !pull.mergeBase) return "not_reviewable";
  if (context.rules.blockers.length > 0) return "no_rules";
  const wanted = wantReview(ledger, facts, pull);
  return wanted ? tryAgain(wanted, context) : "not_reviewable";
}

/** A check run's "Re-run". A commit that has a verdict keeps it: asking again would be shopping for one. */
export function rerun(ledger: Ledger | null, order: Order): Outcome {
  const outcome = isQuest(ledger) ? retry(ledger, order) : review(ledger, order);
  return outcome === "not_stopped" || outcome === "not_reviewable" ? { say: null } : outcome;
}

export function override(stored: Ledger | null, { command, facts, context }: Order): Outcome {
  const { pull, subject } = facts;
  const reason = cut(oneLine(visibleText(command.text)), 500);
  if (!command.isAdmin) return "override_admin";
  if (!reason || pull?.state !== "open" || !pull.mergeBase || subject.kind === "gone") return "override_usage";
  if (!command.sawHead) return "override_moved";
  const ledger = stored ?? emptyLedger(facts.number, { title: "", body: "", by: command.by });
  const record = { head: pull.head, mergeBase: pull.mergeBase, by: command.by, reason };
  track(ledger, pull);
  ledger.overrides.push({ ...record, seal: sealOverride(record, context) });
  cancelJobs(
    ledger,
    ledger.jobs.filter(({ assignment }) => assignment?.kind === "security" && assignment.commit === pull.head),
    context,
  );
  lift(ledger, "findings");
  intend(ledger, { kind: "override", head: pull.head }, context);
  return ledger;
}

/** A quest of one task, on the person's own branch. */
export function fix(stored: Ledger | null, { command, facts, context }: Order): Outcome {
  const { pull, subject, branch } = facts;
  const standing = pull?.state === "open" ? standingOf(pull, stored, context) : undefined;
  if (subject.kind !== "pull" || !pull || isQuest(stored) || standing?.state !== "rejected") return "nothing_to_fix";
  if (!pull.branch || !branch || pull.branch === facts.trunk.branch) return "fix_fork";
  const label = { name: context.rules.config.label, agent: "dev", event: `fix-${command.comment}`, at: command.at };
  const terms = { label, settings: TaskSettings.parse({}), partOf: null, leftOut: [], tasks: [] };
  const ledger = startQuest(stored, { ...approved(subject), by: command.by }, terms, facts, context);
  Object.assign(ledger.quest, { fixes: pull.branch, plan: "accepted" });
  repairFindings(ledger, standing.review);
  return ledger;
}
