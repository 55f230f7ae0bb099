// All that the hub remembers about one repository. It is a cache: losing it costs requests, never work.
import type { Logger } from "probot";
import type { Context, Rules } from "../core/facts.ts";
import type { Remote } from "./github/remote.ts";
import type { Keys } from "./keys.ts";
import { LedgerStore } from "./ledger-store.ts";
import { RulesReader } from "./read/rules.ts";
import type { Timing } from "./timing.ts";
import { Gate } from "./write/gate.ts";

export interface Services {
  keys: Keys;
  timing: Timing;
  log: Logger;
  /** Aborted when the hub stops. */
  signal: AbortSignal;
}

export class Repository {
  readonly remote: Remote;
  readonly services: Services;
  readonly ledgers: LedgerStore;
  readonly gate: Gate;
  /** The newest rules that any pass has read. */
  rules: Rules | undefined;
  readonly #reader: RulesReader;
  readonly #rulesChanged: () => void;

  constructor(remote: Remote, services: Services, rulesChanged: () => void) {
    this.remote = remote;
    this.services = services;
    this.ledgers = new LedgerStore(remote);
    this.gate = new Gate(remote, this.ledgers);
    this.#reader = new RulesReader(remote);
    this.#rulesChanged = rulesChanged;
  }

  async rulesAt(commit: string): Promise<Rules> {
    const rules = await this.#reader.at(commit);
    const before = this.rules;
    this.rules = rules;
    if (before && bearing(before) !== bearing(rules)) this.#rulesChanged();
    return rules;
  }

  context(rules: Rules): Context {
    return {
      rules,
      now: Date.now(),
      seal: (head, mergeBase) => this.services.keys.seal(this.remote.id, head, mergeBase),
    };
  }
}

/** The part of the rules that can change things for a quest or pull request that is at rest. */
function bearing({ config, problems, hasWorkflow }: Rules): string {
  return JSON.stringify([config.label, config.gate.scope, problems, hasWorkflow]);
}
