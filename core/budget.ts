// What a quest has spent, and what it still may.
import { type Caps, type Measure, MEASURE_NAMES } from "./config.ts";
import type { Context } from "./facts.ts";
import type { Job, Ledger } from "./ledger.ts";
import type { Allowance, Usage } from "./messages.ts";
import { NOTHING, type Spend } from "./records.ts";
import type { Stop } from "./stop.ts";
import { budgetForTask } from "./task-settings.ts";

const DAY = 86_400_000;
const KEPT_DAYS = 31;

export type Overdraft = Extract<Stop, { reason: "budget" }>;

export interface Account {
  scope: Overdraft["scope"];
  caps: Caps;
  spent: Spend;
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function nextDay(time: number): number {
  return (Math.floor(time / DAY) + 1) * DAY;
}

export function sum(...parts: Partial<Spend>[]): Spend {
  const total = { ...NOTHING };
  for (const part of parts) for (const key of Object.keys(part) as (keyof Spend)[]) total[key] += part[key] ?? 0;
  return total;
}

/** `prefix` is a day or a month. */
export function spentIn(days: Ledger["days"], prefix: string): Spend {
  return sum(...Object.entries(days).flatMap(([day, spend]) => (day.startsWith(prefix) ? [spend] : [])));
}

export function charge(ledger: Ledger, amount: Partial<Spend>, { now }: Context): void {
  const today = dayOf(now);
  const recent = Object.entries(ledger.days).filter(([day]) => day >= dayOf(now - KEPT_DAYS * DAY));
  ledger.spent = sum(ledger.spent, amount);
  ledger.days = { ...Object.fromEntries(recent), [today]: sum(ledger.days[today] ?? NOTHING, amount) };
}

export function costOf(usage: Usage | undefined): Partial<Spend> {
  const { tokens = 0, costUsd = null } = usage ?? {};
  return { tokens, cost_usd: costUsd ?? 0, unpriced: costUsd === null ? 1 : 0 };
}

/** Most CLIs give their price as they exit, so a run that goes on is not yet one without a price. */
export function costSoFar(usage: Usage): Partial<Spend> {
  return { ...costOf(usage), unpriced: 0 };
}

/** GitHub bills each job in whole minutes. */
export function minutesOf({ claimedAt }: Job, { now }: Pick<Context, "now">): number {
  return claimedAt === null ? 0 : Math.max(1, Math.ceil((now - claimedAt) / 60_000));
}

/** The most that `/quest budget` may set. */
export function ceilingOf({ rules }: Pick<Context, "rules">, measure: Measure): number {
  return Math.min(...rules.policies.map(({ budget }) => budget?.[measure] ?? Infinity));
}

/** With what its running jobs have used so far. */
export function accountsOf(ledger: Ledger, context: Pick<Context, "rules" | "pools" | "usage" | "now">): Account[] {
  const { rules, pools, usage, now } = context;
  const running = ledger.jobs.filter(({ state }) => state === "running");
  const live = sum(
    ...running.map((job) => ({ runner_minutes: minutesOf(job, context) - 1 })),
    ...running.flatMap(({ assignment }) => usage.get(assignment?.id ?? 0) ?? []).map(costSoFar),
  );
  const capOf = (measure: Measure): number =>
    Math.min(
      ledger.raised[measure] ??
        (ledger.quest ? budgetForTask(ledger.quest.settings, rules, measure) : rules.config.gate.budget[measure]),
      ceilingOf(context, measure),
    );
  const caps = Object.fromEntries(MEASURE_NAMES.map((measure) => [measure, capOf(measure)]));
  const today = dayOf(now);
  const month = sum(pools.monthly, spentIn(ledger.days, today.slice(0, 7)), live);
  return [
    { scope: "quest", caps, spent: sum(ledger.spent, live) },
    { scope: "daily", caps: rules.config.budget.daily, spent: sum(pools.daily, spentIn(ledger.days, today), live) },
    ...rules.policies.flatMap(({ budget }): Account[] =>
      budget?.monthly ? [{ scope: "monthly", caps: budget.monthly, spent: month }] : [],
    ),
  ];
}

export function leftOf(accounts: Account[], measure: Measure): number {
  return Math.min(...accounts.map(({ caps, spent }) => (caps[measure] ?? Infinity) - spent[measure]));
}

export function overdraftOf(ledger: Ledger, context: Context): Overdraft | undefined {
  const overdrafts = accountsOf(ledger, context).flatMap((account) =>
    MEASURE_NAMES.filter((measure) => leftOf([account], measure) <= 0).map((measure): Overdraft => ({
      reason: "budget",
      scope: account.scope,
      measure,
    })),
  );
  return overdrafts[0];
}

/** All that one assignment may use, what it has used already included. */
export function allowanceOf(ledger: Ledger, assignment: number, context: Context): Allowance {
  const accounts = accountsOf(ledger, context);
  const { tokens = 0, costUsd } = context.usage.get(assignment) ?? {};
  return {
    tokens: Math.max(0, leftOf(accounts, "tokens") + tokens),
    costUsd: Math.max(0, leftOf(accounts, "cost_usd") + (costUsd ?? 0)),
  };
}
