// What the hub says on a pull request that was merged with no green gate.
import type { Ledger } from "../../core/ledger.ts";
import { explainStop, type Setting } from "./stops.ts";
import { BODY_CHARS, fit, paragraphs } from "./text.ts";

/** A merged pull request's gate shows nothing more, so a stop is a comment. */
export function hindsightText(ledger: Ledger, setting: Setting): string {
  const opening = `@${ledger.bypassedBy} This was merged without security's approval`;
  if (!ledger.stop) return `${opening}, so it is reviewed now. The verdict follows here.`;
  const { headline, details } = explainStop(ledger, ledger.stop, setting);
  return fit(paragraphs(`${opening}, and has no verdict yet. **${headline}.**`, details), BODY_CHARS);
}
