// `/quest budget`: shows what has been spent, or sets this quest's budget.
import { accountsOf, ceilingOf } from "../budget.ts";
import { Caps, type Measure, MEASURE_NAMES } from "../config.ts";
import type { Ledger } from "../ledger.ts";
import type { Order, Outcome } from "./order.ts";

const WORDS: Record<Measure, RegExp> = {
  agent_runs: /^(agent[_-]?)?runs?$|^attempts?$/,
  tokens: /^tokens?$/,
  cost_usd: /^cost([_-]usd)?$|^usd$|^dollars?$/,
  runner_minutes: /^(runner[_-]?)?min(ute)?s?$/,
};
const AMOUNT = /^(\+)?(\$)?(\d[\d,_]*(?:\.\d+)?)([kmb])?$/;
const SCALES: Record<string, number> = { k: 1e3, m: 1e6, b: 1e9 };

export function budget(ledger: Ledger | null, { command, context }: Order): Outcome {
  if (!ledger) return "no_quest";
  const line = (command.text.split("\n", 1)[0] ?? "").toLowerCase().replace(/\.$/, "");
  const words = line.split(/[\s=:]+|,(?!\d)/).filter((word) => word && !["raise", "set", "to", "and"].includes(word));
  const caps: Caps = accountsOf(ledger, context)[0]?.caps ?? {};
  const asked: Caps = {};
  const measureOf = (word = ""): Measure | undefined => MEASURE_NAMES.find((name) => WORDS[name].test(word));
  while (words.length > 0) {
    // The measure may come before or after its amount, and a dollar sign names it too.
    const before = measureOf(words[0]) && measureOf(words.shift());
    const [, more, dollar, digits, scale = ""] = AMOUNT.exec(words.shift() ?? "") ?? [];
    const measure = before ?? (dollar ? "cost_usd" : measureOf(words.shift()));
    if (!measure || !digits) return "budget_usage";
    asked[measure] = Number(digits.replace(/[,_]/g, "")) * (SCALES[scale] ?? 1) + (more ? (caps[measure] ?? 0) : 0);
  }
  if (!Caps.safeParse(asked).success) return "budget_usage";
  if (MEASURE_NAMES.some((name) => (asked[name] ?? 0) > ceilingOf(context, name))) return "budget_policy";
  ledger.raised = { ...ledger.raised, ...asked };
  return { ledger, say: "budget" };
}
