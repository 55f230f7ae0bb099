// Shares a repository's job slots among its quests.
import type { Limit } from "./records.ts";

export interface Demand {
  number: number;
  isUrgent: boolean;
  /** When it began to ask. Among equals the earlier goes first. */
  since: number;
  /** Jobs that are requested or running. */
  has: number;
  /** Jobs that it could keep busy now. */
  wants: number;
  /** The agent of each assignment that has a job. */
  agents: string[];
  /** Agents that it waits for, because they are at their own limit. */
  waitsFor: string[];
  /** Targets that it has found at a rate limit. Its repository's other quests use the same keys. */
  limits?: Limit[];
  leases?: { agent: string; paths: string[] }[];
}

/** Slots are dealt one at a time round the urgent quests, and what is left round the others. */
export function shareOf(own: Demand, others: Demand[], limit: number): number {
  const rivals = others.filter(({ isUrgent }) => isUrgent === own.isUrgent);
  const ahead = own.isUrgent ? [] : others.filter(({ isUrgent }) => isUrgent);
  const table = [own, ...rivals].sort((a, b) => a.since - b.since || a.number - b.number);
  let left = limit - ahead.reduce((sum, { wants }) => sum + wants, 0);
  let share = 0;
  for (let round = 1; round <= own.wants && left > 0; round++) {
    for (const demand of table) {
      if (demand.wants >= round && left-- > 0 && demand === own) share++;
    }
  }
  return share;
}

/** How many more jobs it may start. A slot that is another's due is still taken until that job ends. */
export function roomFor(own: Demand, others: Demand[], limit: number): number {
  const taken = others.reduce((sum, { has }) => sum + has, own.has);
  return Math.max(0, Math.min(shareOf(own, others, limit) - own.has, limit - taken));
}
