// What a worker's calls are answered from: a `Subject`, or in `actions` mode its understudy.
import type { Neighbour } from "../core/facts.ts";
import type { Ledger } from "../core/ledger.ts";
import type { Report } from "../core/reports.ts";
import type { Pulse } from "./pulse.ts";
import type { Reading } from "./read/facts.ts";
import type { Repository } from "./repository.ts";
import type { Views } from "./write/views.ts";

export interface Desk {
  readonly ledger: Ledger | null;
  readonly neighbours: Neighbour[];
  readonly pulse: Pulse;
  readonly views: Pick<Views, "report" | "credit">;
  report(report?: Report): Promise<Reading>;
  /** Resolves to whether the ledger came to pass this test before the time was up. */
  until(test: (ledger: Ledger) => boolean, time: number): Promise<boolean>;
}

/** One repository's desks. */
export interface Office {
  readonly repository: Repository;
  readonly quests: Desk[];
  subject(number: number): Desk;
}
