// What a repository's quests have spent, for the daily and monthly budgets. A ledger is the record while its quest runs.
// One file a month sums up the ledgers at rest, so that a restarted hub need not read them all.
import * as z from "zod";
import { dayOf, spentIn, sum } from "../core/budget.ts";
import type { Context } from "../core/facts.ts";
import type { Ledger } from "../core/ledger.ts";
import { NOTHING, Spend } from "../core/records.ts";
import type { Rules } from "../core/rules.ts";
import type { LedgerStore } from "./ledger-store.ts";

const Month = z.record(z.string(), z.record(z.string(), Spend));
type Days = Ledger["days"];

const monthOf = (time: number): string => dayOf(time).slice(0, 7);

export class Spending {
  readonly #ledgers: LedgerStore;
  readonly #siblings: () => Spending[];
  readonly #days = new Map<number, Days>();
  #file: { month: string; sha: string | undefined; stored: z.infer<typeof Month> } | undefined;
  #loading: Promise<void> | undefined;
  /** Kept as a running sum, since every pass asks. */
  #total = { day: "", daily: NOTHING, monthly: NOTHING };

  constructor(ledgers: LedgerStore, siblings: () => Spending[]) {
    this.#ledgers = ledgers;
    this.#siblings = siblings;
  }

  async load({ policies }: Rules): Promise<void> {
    const isShared = policies.some(({ budget }) => budget?.monthly);
    await Promise.all([this, ...(isShared ? this.#siblings() : [])].map((each) => each.#load(isShared)));
  }

  note({ number, days }: Ledger): void {
    const before = this.#days.get(number) ?? {};
    this.#days.set(number, days);
    const { day, daily, monthly } = this.#total;
    const moved = (total: Spend, prefix: string): Spend =>
      less(sum(total, spentIn(days, prefix)), spentIn(before, prefix));
    this.#total = { day, daily: moved(daily, day), monthly: moved(monthly, day.slice(0, 7)) };
  }

  /** All but one ledger's own. */
  pools(number: number, { policies }: Rules, now: number): Context["pools"] {
    const { day, daily, monthly } = this.#totalAt(now);
    const own = this.#days.get(number) ?? {};
    const others = policies.some(({ budget }) => budget?.monthly) ? this.#siblings() : [];
    return {
      daily: less(daily, spentIn(own, day)),
      monthly: sum(less(monthly, spentIn(own, monthOf(now))), ...others.map((each) => each.#totalAt(now).monthly)),
    };
  }

  /** Does nothing if the file has it already. */
  async record({ number, days }: Ledger): Promise<void> {
    for (let tries = 0; tries < 3; tries++) {
      await this.#load(false);
      const { month, sha, stored } = this.#file ?? { month: "", sha: undefined, stored: {} };
      const own = Object.fromEntries(Object.entries(days).filter(([day]) => day.startsWith(month)));
      if (JSON.stringify(stored[number] ?? {}) === JSON.stringify(own)) return;
      const next = { ...stored, [number]: own };
      const saved = await this.#ledgers.writeFile(`spending/${month}.json`, `${JSON.stringify(next)}\n`, sha);
      if (saved) return void (this.#file = { month, sha: saved, stored: next });
      this.#file = undefined;
    }
  }

  #totalAt(now: number): { day: string; daily: Spend; monthly: Spend } {
    const day = dayOf(now);
    if (this.#total.day !== day) {
      const over = (prefix: string): Spend =>
        [...this.#days.values()].reduce((total, days) => sum(total, spentIn(days, prefix)), NOTHING);
      this.#total = { day, daily: over(day), monthly: over(monthOf(now)) };
    }
    return this.#total;
  }

  /** `isBlind` when no pass may yet have seen whether the ledgers' branch exists. */
  async #load(isBlind: boolean): Promise<void> {
    const month = monthOf(Date.now());
    if (this.#file?.month === month) return;
    await (this.#loading ??= this.#read(month, isBlind).finally(() => (this.#loading = undefined)));
  }

  async #read(month: string, isBlind: boolean): Promise<void> {
    const file =
      this.#ledgers.hasBranch || isBlind ? await this.#ledgers.readFile(`spending/${month}.json`) : undefined;
    const stored = parse(file?.text);
    for (const [key, days] of Object.entries(stored)) {
      const number = Number(key);
      this.#days.set(number, this.#ledgers.cached(number)?.days ?? days);
    }
    this.#file = { month, sha: file?.sha, stored };
    this.#total.day = "";
  }
}

function less(total: Spend, part: Spend): Spend {
  return sum(total, Object.fromEntries(Object.entries(part).map(([key, amount]) => [key, -amount])));
}

/** A damaged summary must not stop every quest. It is written anew. */
function parse(text = "{}"): z.infer<typeof Month> {
  try {
    return Month.parse(JSON.parse(text));
  } catch {
    return {};
  }
}
