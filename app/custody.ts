// Which hub may act on an intent. GitHub has no "create unless it exists", so looking first is enough only if nobody
// else is about to write, and if every earlier write has had time to show. The hub that saved an intent has it. Another
// takes it over with a save of its own, and a write that has had to wait checks that this has not happened.
import type { Intent, Ledger } from "../core/ledger.ts";
import type { Repository } from "./repository.ts";
import { isRepeatable } from "./write/acts.ts";

/** A write was not sent, because its intent is done, withdrawn or another hub's. */
export class CalledOff extends Error {}

interface Hold {
  takenAt: number | undefined;
  isMine: boolean;
  hasTried: boolean;
  /** Unset until the first pass that could act. */
  notBefore?: number;
}

export class Custody {
  readonly #repository: Repository;
  readonly #holds = new Map<string, Hold>();
  readonly #wanted = new Set<string>();

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  /** Before the save, because one whose reply is lost has still made them this hub's. */
  own(before: Ledger | null, after: Ledger): void {
    const known = new Map(before?.intents.map(({ id, takenAt }) => [id, takenAt]));
    for (const { id, takenAt } of after.intents) {
      if (!known.has(id) || known.get(id) !== takenAt) this.#holds.set(id, { takenAt, isMine: true, hasTried: false });
    }
  }

  /** The hub that won the save may have chosen the same ids. */
  disown(): void {
    for (const [id, { isMine, hasTried }] of this.#holds) if (isMine && !hasTried) this.#holds.delete(id);
  }

  /** Marks, in a ledger that is about to be saved, the intents that another hub has left undone. */
  takeOver({ intents }: Ledger, now: number): void {
    for (const intent of intents) if (this.#wanted.has(intent.id) && this.waitFor(intent) <= 0) intent.takenAt = now;
    this.#wanted.clear();
  }

  keepOnly({ intents }: Ledger): void {
    for (const id of this.#holds.keys()) if (!intents.some((intent) => intent.id === id)) this.#holds.delete(id);
  }

  waitFor(intent: Intent): number {
    if (isRepeatable(intent)) return 0;
    const { grace } = this.#repository.services.timing;
    const hold = this.#holdOf(intent);
    const now = Date.now();
    // Whoever took it over waits once, for its last owner's writes, and so everyone else waits longer.
    if (intent.takenAt) hold.notBefore ??= now + (hold.isMine ? grace : 3 * grace);
    else hold.notBefore ??= hold.isMine ? now : Math.min(intent.at, now) + grace;
    return hold.notBefore - now;
  }

  /** Whether this try has to look for an earlier one. */
  begin(intent: Intent): boolean {
    const hold = this.#holdOf(intent);
    const mayHaveRun = hold.hasTried || !hold.isMine || intent.takenAt !== undefined;
    hold.hasTried = true;
    return mayHaveRun;
  }

  /** A write that has failed may yet take effect. */
  failed(intent: Intent): void {
    this.#holdOf(intent).notBefore = Date.now() + this.#repository.services.timing.grace;
  }

  done({ id }: Intent): void {
    this.#holds.delete(id);
  }

  /** Throws unless a write for this intent may be sent now. */
  async confirm(number: number, intent: Intent): Promise<void> {
    const { ledgers, services } = this.#repository;
    if (services.isDetached) return;
    if (!isRepeatable(intent) && !this.#holds.get(intent.id)?.isMine) {
      this.#wanted.add(intent.id);
      throw new CalledOff();
    }
    const stored = (await ledgers.recent(number, services.timing.fresh))?.intents.find(({ id }) => id === intent.id);
    if (!stored || stored.takenAt !== intent.takenAt) throw new CalledOff();
  }

  #holdOf({ id, takenAt }: Intent): Hold {
    const known = this.#holds.get(id);
    const hold = known && known.takenAt === takenAt ? known : { takenAt, isMine: false, hasTried: false };
    this.#holds.set(id, hold);
    return hold;
  }
}
