import type { Limit } from "../core/records.ts";
import { rateLimitsOn } from "../core/target-limits.ts";
import type { Neighbour, PullLife } from "../core/facts.ts";
import { isQuest, type QuestLedger } from "../core/ledger.ts";
import type { Rules } from "../core/rules.ts";
import type { Reading } from "./read/facts.ts";
import type { Repository } from "./repository.ts";

/** All that the hub's texts about a quest are made from. */
export interface Scene {
  ledger: QuestLedger;
  rules: Rules;
  neighbours: Neighbour[];
  /** The repository's web address. */
  url: string;
  labels: string[];
  editedSinceLabel: boolean;
  discussedSinceLabel?: boolean;
  /** It has work to do and no job, because of a limit. */
  isQueued: boolean;
  rateLimits: Limit[];
  life: PullLife | undefined;
}

export function sceneOf(repository: Repository, reading: Reading): Scene | undefined {
  const { remote, slots } = repository;
  const { ledger, rules, neighbours, facts } = reading;
  if (!isQuest(ledger)) return undefined;
  const { labels = [], editedAt } = facts.subject.kind === "issue" ? facts.subject : {};
  const editedSinceLabel = (editedAt ?? 0) > ledger.quest.label.at;
  return {
    ledger,
    rules,
    neighbours,
    url: remote.url,
    labels,
    editedSinceLabel,
    discussedSinceLabel: (reading.remarkedAt ?? 0) > ledger.quest.label.at,
    isQueued: slots.isWaiting(ledger.number),
    rateLimits: rateLimitsOn(ledger, repository.context(ledger.number, reading)),
    life: facts.life ?? undefined,
  };
}
