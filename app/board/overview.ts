// The views that span quests: the board and usage.
import { costSoFar, dayOf, sum } from "../../core/budget.ts";
import { NOTHING, type Spend } from "../../core/records.ts";
import type { Digest } from "./digest.ts";
import { entries, resultIn, STATES } from "./format.ts";
import { type BoardView, type QuestRow, USAGE_GROUPS, type UsageRow, type UsageView } from "./model.ts";
import type { Hearing } from "./quest.ts";
import type { Shelf } from "./shelf.ts";
import { Trouble, troubleOf } from "./trouble.ts";
import type { Place } from "./viewer.ts";

const FINISHED_SHOWN = 50;
const DAY = 86_400_000;
export const DEFAULT_SINCE = "30d";

export interface Survey {
  read: { place: Pick<Place, "id" | "name" | "url">; digests: Digest[] }[];
  problems: string[];
}

/** One repository's trouble does not hide the others. */
export async function survey(shelf: Shelf, places: Place[]): Promise<Survey> {
  const problems: string[] = [];
  const read = places.map(async (place) => {
    const digests = await shelf.all(place).catch((error: unknown) => {
      const trouble = troubleOf(error);
      if (!trouble || trouble.status === 401 || places.length === 1) throw error;
      problems.push(`${place.name}: ${trouble.message}`);
      return [];
    });
    return { place, digests };
  });
  return { read: await Promise.all(read), problems };
}

export function boardView({ read, problems }: Survey, finished = FINISHED_SHOWN, heard?: Hearing): BoardView {
  const rows = read.flatMap(({ place, digests }) =>
    digests.flatMap(({ row }): QuestRow[] => {
      if (!row) return [];
      const usage = row.acting.length > 0 && heard?.(place.id, row.number)?.usage;
      const spent = usage ? sum(row.spent, ...[...usage.values()].map(costSoFar)) : row.spent;
      return [{ repository: place.name, url: `${place.url}/issues/${row.number}`, ...row, spent }];
    }),
  );
  rows.sort((a, b) => b.updatedAt - a.updatedAt || b.number - a.number);
  const groups = Map.groupBy(rows, ({ state }) => state);
  const states = entries(STATES).map(([state]) => [state, groups.get(state) ?? []] as const);
  return {
    quests: states.flatMap(([state, quests]) => (state === "finished" ? quests.slice(0, finished) : quests)),
    counts: Object.fromEntries(states.map(([state, { length }]) => [state, length])) as BoardView["counts"],
    problems,
  };
}

/** The first day of a span as people type it; null for all time. */
export function firstDay(since: string, now: number): string | null {
  const typed = since.trim().toLowerCase();
  if (typed === "all") return null;
  const [, amount, unit] = /^([1-9]\d{0,3}) *(d|days?|w|weeks?)$/.exec(typed) ?? [];
  if (unit) return dayOf(now - (Number(amount) * (unit.startsWith("w") ? 7 : 1) - 1) * DAY);
  const day = /^\d{4}-\d\d$/.test(typed) ? `${typed}-01` : typed;
  const time = Date.parse(day);
  if (!Number.isNaN(time) && dayOf(time) === day) return day;
  throw new Trouble(
    400,
    "That is no start for usage. Give days or weeks (7d, 4w), a date (2027-01-31), a month, or all.",
  );
}

export function usageView({ read, problems }: Survey, since: string | null): UsageView {
  const lines = read.flatMap(({ place, digests }) =>
    digests.flatMap(({ outcome, tallies }) =>
      tallies
        .filter(({ day }) => day >= (since ?? ""))
        .map(({ day, agent, model, result, spent }) => {
          // Merges and verification take a runner, and no agent.
          const none = result && !agent ? "(no agent)" : "(unknown)";
          const names = { agent: agent ?? none, model: model ?? none, result: result ? resultIn(result) : none };
          return { day, repository: place.name, outcome, ...names, spent };
        }),
    ),
  );
  const total = (some: typeof lines): Spend => rounded(some.reduce((all, { spent }) => sum(all, spent), NOTHING));
  const by = (key: Exclude<keyof (typeof lines)[number], "spent">): UsageRow[] =>
    [...Map.groupBy(lines, (line) => line[key])].map(([name, some]) => ({ name, ...total(some) }));
  const dearest = (a: UsageRow, b: UsageRow): number =>
    b.cost_usd - a.cost_usd || b.tokens - a.tokens || b.runner_minutes - a.runner_minutes;
  return {
    since,
    total: total(lines),
    by: Object.fromEntries(USAGE_GROUPS.map((group) => [group, by(group).sort(dearest)])) as UsageView["by"],
    days: by("day").sort((a, b) => a.name.localeCompare(b.name)),
    problems,
  };
}

function rounded(spent: Spend): Spend {
  const { cost_usd, runner_minutes } = spent;
  return { ...spent, cost_usd: Number(cost_usd.toFixed(6)), runner_minutes: Number(runner_minutes.toFixed(2)) };
}
