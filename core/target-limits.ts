// Targets that are at a limit or cannot log in: which to avoid, and how long to wait when there is no other.
import type { Context } from "./facts.ts";
import type { Ledger } from "./ledger.ts";
import type { Assignment } from "./messages.ts";
import type { Limit } from "./records.ts";
import type { Agent } from "./team.ts";

const MINUTE = 60_000;
/** A job sits out a wait this short, since another job would cost a minute too. */
export const SHORT_WAIT = MINUTE;
/** With no reset time, a target is left alone for this long while there is another. */
const SHUN = 5 * MINUTE;

/** With no reset time, the waits grow from five seconds to half an hour. */
export function endOf({ failure, at, resetAt, strikes }: Limit): number {
  if (failure !== "rate_limit") return Infinity;
  const backoff = at + Math.min(5_000 * 3 ** (strikes - 1), 30 * MINUTE);
  // A reset that keeps proving wrong is not worth a run each time.
  return resetAt === null ? backoff : Math.max(resetAt, strikes > 3 ? backoff : 0);
}

export function isCurrent(limit: Limit, now: number): boolean {
  return Math.max(endOf(limit), limit.resetAt === null ? limit.at + SHUN : 0) > now;
}

export function noteLimit(ledger: Ledger, limit: Omit<Limit, "strikes" | "at">, { now }: Context): void {
  const earlier = ledger.limits.find(({ key }) => key === limit.key);
  // Parallel tasks meet one limit together.
  const strikes = (earlier?.strikes ?? 0) + (earlier && endOf(earlier) > now ? 0 : 1);
  ledger.limits = [...ledger.limits.filter((other) => other !== earlier).slice(-50), { ...limit, at: now, strikes }];
}

export function noteUsable(ledger: Ledger, agent: Agent, keys: string[]): void {
  const others = ledger.usable.filter((each) => each.agent !== agent.name);
  ledger.usable = [...others.slice(-50), { agent: agent.name, targets: JSON.stringify(agent.targets), keys }];
}

function currentLimits(ledger: Ledger, { others, now }: Context): Limit[] {
  const heard = others.flatMap(({ limits = [] }) => limits).filter(({ at }) => at > ledger.retriedAt);
  return [...ledger.limits, ...heard].filter((limit) => isCurrent(limit, now));
}

/** The rate limits on its agents' targets, whichever quest met them. */
export function rateLimitsOn(ledger: Ledger, context: Context): Limit[] {
  const keys = new Set(ledger.usable.flatMap((each) => each.keys));
  const limits = currentLimits(ledger, context).filter(({ key, failure }) => failure === "rate_limit" && keys.has(key));
  return [...new Map(limits.sort((a, b) => endOf(a) - endOf(b)).map((limit) => [limit.key, limit])).values()];
}

/** The limit that ends first, if every target that this agent is known to run on is at one. */
export function blockingLimit(ledger: Ledger, agent: Agent, context: Context): Limit | undefined {
  const known = ledger.usable.find(
    (each) => each.agent === agent.name && each.targets === JSON.stringify(agent.targets),
  );
  const limits = currentLimits(ledger, context).sort((a, b) => endOf(b) - endOf(a) || 0);
  const each = (known?.keys ?? []).map((key) => limits.find((limit) => limit.key === key));
  return each.every((limit) => limit !== undefined) ? each.sort((a, b) => endOf(a) - endOf(b) || 0)[0] : undefined;
}

/** What a worker is told. */
export function steerClear(ledger: Ledger, agent: Agent, context: Context): Pick<Assignment, "avoid" | "delayMs"> {
  const blocking = blockingLimit(ledger, agent, context);
  const wait = blocking ? Math.max(0, endOf(blocking) - context.now) : Infinity;
  const keys = new Set(currentLimits(ledger, context).map(({ key }) => key));
  if (blocking && wait <= SHORT_WAIT) keys.delete(blocking.key);
  return { avoid: [...keys], delayMs: wait <= SHORT_WAIT ? wait : 0 };
}
