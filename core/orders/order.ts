import type { Command, Context, Facts, Reply, Saying } from "../facts.ts";
import type { Ledger } from "../ledger.ts";

export interface Order {
  command: Command;
  facts: Facts;
  context: Context;
}

/** The ledger to go on with, or what to say, or both. */
export type Outcome = Ledger | Saying | (Pick<Reply, "say" | "roleChange"> & { ledger?: Ledger });

export type Handler<Subject = Ledger | null> = (ledger: Subject, order: Order) => Outcome;

/** A command's first word, and all that follows it. */
export function firstWord({ text }: Command): [word: string, rest: string] {
  const [, word = "", rest = ""] = /^\s*(\S*)\s*(.*)$/s.exec(text) ?? [];
  return [word.replace(/^[`@]|[`:,.]+$/g, "").toLowerCase(), rest];
}
