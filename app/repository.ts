// All that the hub remembers about one repository. It is a cache: losing it costs requests, never work.
import type { Logger } from "probot";
import type { Context } from "../core/facts.ts";
import type { Rules } from "../core/rules.ts";
import type { Remote } from "./github/remote.ts";
import type { Keys } from "./keys.ts";
import { LedgerStore } from "./ledger-store.ts";
import { listedIn } from "./read/neighbours.ts";
import { RulesReader } from "./read/rules.ts";
import type { Tips } from "./read/tips.ts";
import { Slots } from "./slots.ts";
import type { Timing } from "./timing.ts";
import { ConfigCheck } from "./write/config-check.ts";
import { Gate } from "./write/gate.ts";

export interface Services {
  keys: Keys;
  timing: Timing;
  log: Logger;
  /** Aborted when the hub stops, or the App loses the repository. */
  signal: AbortSignal;
}

export interface Surroundings {
  rulesChanged: () => void;
  /** Asks for a pass over one of the repository's issues or pull requests. */
  wake: (number: number) => void;
  /** Another repository of the same installation. */
  sibling: (fullName: string) => Repository | undefined;
}

export class Repository {
  readonly remote: Remote;
  readonly services: Services;
  readonly ledgers: LedgerStore;
  readonly gate: Gate;
  readonly configCheck: ConfigCheck;
  readonly slots: Slots;
  readonly wake: Surroundings["wake"];
  readonly sibling: Surroundings["sibling"];
  /** The newest rules that any pass has read. */
  rules: Rules | undefined;
  readonly #reader: RulesReader;
  readonly #rulesChanged: () => void;

  constructor(remote: Remote, services: Services, { rulesChanged, wake, sibling }: Surroundings) {
    this.remote = remote;
    this.services = services;
    this.wake = wake;
    this.sibling = sibling;
    this.ledgers = new LedgerStore(remote);
    this.gate = new Gate(remote, this.ledgers, wake);
    this.slots = new Slots(wake);
    this.#reader = new RulesReader(remote);
    this.configCheck = new ConfigCheck(remote, this.#reader);
    this.#rulesChanged = rulesChanged;
  }

  /** The other repositories that the rules draw on or name, in lower case. */
  get related(): string[] {
    const listed = this.rules ? listedIn(this.rules.config, this.remote.at.owner) : [];
    return [...new Set([...this.#reader.related, ...listed])];
  }

  async rulesAt(commit: string, tips: Tips = new Map()): Promise<Rules> {
    const rules = await this.#reader.at(commit, tips);
    const before = this.rules;
    this.rules = rules;
    if (before && bearing(before) !== bearing(rules)) this.#rulesChanged();
    return rules;
  }

  context(number: number, { rules, neighbours }: Pick<Context, "rules" | "neighbours">): Context {
    return {
      rules,
      neighbours,
      others: this.slots.othersThan(number),
      now: Date.now(),
      seal: (...approval) => this.services.keys.seal(this.remote.id, ...approval),
    };
  }
}

/** The part of the rules that can change things for a quest or pull request that is at rest. */
function bearing({ config, blockers, agents, hasWorkflow }: Rules): string {
  const { label, gate, base, max_jobs, repositories } = config;
  const limits = agents.flatMap(({ name, maxParallel }) => (maxParallel ? [[name, maxParallel]] : []));
  return JSON.stringify([label, gate.scope, gate.require, base, max_jobs, repositories, limits, blockers, hasWorkflow]);
}
