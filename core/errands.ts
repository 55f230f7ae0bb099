// A team's own commands. Each use is one run of an agent, whose report is the reply.
import { overdraftOf } from "./budget.ts";
import type { Command, Context, Facts, Saying } from "./facts.ts";
import { emptyLedger, type Ledger } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { approved } from "./start.ts";
import { cut } from "./text.ts";
import { intend, newId } from "./transitions.ts";
import { visibleText } from "./visible-text.ts";

export function addErrand(stored: Ledger | null, command: Command, facts: Facts, context: Context): Ledger | Saying {
  const { subject, pull, trunk, number } = facts;
  const { name, by, on } = command;
  if (subject.kind === "gone") return "no_quest";
  if (context.rules.blockers.length > 0 || !context.rules.hasWorkflow) return "no_rules";
  const request = approved(subject.kind === "issue" ? subject.text : subject);
  const ledger = stored ?? emptyLedger(number, { ...request, by });
  if (ledger.errands.length >= LIMITS.errands) return "too_many";
  if (overdraftOf(ledger, context)) return "budget_spent";

  const quest = ledger.ended ? null : ledger.quest;
  const commit = pull?.head ?? quest?.head.commit ?? trunk.commit;
  const parent = pull ? (pull.mergeBase ?? commit) : (quest?.start.commit ?? commit);
  const text = cut(visibleText(command.text), LIMITS.textChars);
  // In a quest, agents see only the text that the label approved.
  const { title, body } = quest ? ledger.request : request;
  const id = newId(ledger, context);
  ledger.errands.push({ id, command: name, text, by, on, request: { title, body }, commit, parent, failures: 0 });
  return ledger;
}

/** `agent` is null when `text` says why there is no report. */
export function endErrand(
  ledger: Ledger,
  id: string | undefined,
  agent: string | null,
  text: string,
  context: Context,
): void {
  const errand = ledger.errands.find((each) => each.id === id);
  if (!errand) return;
  ledger.errands = ledger.errands.filter((each) => each !== errand);
  intend(ledger, { kind: "say", on: errand.on, to: errand.by, agent, text }, context);
}

export function failErrand(
  ledger: Ledger,
  id: string | undefined,
  detail: string,
  isFinal: boolean,
  context: Context,
): void {
  const errand = ledger.errands.find((each) => each.id === id);
  if (errand && (isFinal || ++errand.failures >= 2)) endErrand(ledger, id, null, detail, context);
}
