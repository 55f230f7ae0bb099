// What the hub does when its passes over an issue or pull request keep failing.
import { loggable } from "./github/errors.ts";
import { restoreIfAsked, troubleKey } from "./ledger-history.ts";
import { DeletedLedger, LedgerTrouble } from "./ledger-store.ts";
import type { Repository } from "./repository.ts";
import { ledgerTroubleText, setbackText } from "./wording/replies.ts";
import { findComment, postComment } from "./write/comments.ts";

/** Failed passes in a row before a gate stops being trusted, and before people are told: seconds, and minutes. */
const SETBACKS = { gate: 3, comment: 9 };

export interface Trouble {
  number: number;
  error: unknown;
  setbacks: number;
  isGateSettled: boolean;
}

/** Never rejects: GitHub may be refusing this too. */
export async function ownUpTo(repository: Repository, trouble: Trouble): Promise<void> {
  const { remote, gate, ledgers, slots, services } = repository;
  const { number, error, setbacks, isGateSettled } = trouble;
  const say = async (key: string, text: string): Promise<void> => {
    if (!(await findComment(remote, number, key))) await postComment(remote, number, key, text);
  };
  const isLedgers = error instanceof LedgerTrouble;
  const ledger = ledgers.cached(number);
  try {
    if (isLedgers || setbacks >= SETBACKS.comment) slots.update(number, undefined, repository.jobLimit());
    if (!isGateSettled && (isLedgers || setbacks >= SETBACKS.gate)) await gate.distrust(number);
    if (isLedgers) {
      const act = error instanceof DeletedLedger ? "find" : error.blob ? "read" : "save";
      await say(troubleKey(error), ledgerTroubleText(number, act, error.message));
      if (error.blob && (await restoreIfAsked(remote, ledgers, number, error))) repository.wake(number);
    } else if (ledger && setbacks >= SETBACKS.comment) {
      await say(`setback-${ledger.serial}`, setbackText(ledger.request.by, String(error)));
    }
  } catch (second) {
    if (!services.signal.aborted) services.log.warn(loggable(second), "Could not say that a pass failed");
  }
}
