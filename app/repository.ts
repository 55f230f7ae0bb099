// All that the hub remembers about one repository. It is a cache: losing it costs requests, never work.
import { LRUCache } from "lru-cache";
import type { Logger } from "probot";
import type { Context } from "../core/facts.ts";
import type { UsageSoFar } from "../core/messages.ts";
import type { Rules } from "../core/rules.ts";
import { fold } from "../core/text.ts";
import { Discussions } from "./discussions.ts";
import { fullNameOf, type Remote } from "./github/remote.ts";
import type { Keys } from "./keys.ts";
import { LedgerStore } from "./ledger-store.ts";
import { listedIn } from "./read/neighbours.ts";
import { RulesReader } from "./read/rules.ts";
import type { Tips } from "./read/tips.ts";
import { Slots } from "./slots.ts";
import { Spending } from "./spending.ts";
import type { Timing } from "./timing.ts";
import { ConfigCheck } from "./write/config-check.ts";
import { Gate } from "./write/gate.ts";

/** When the hour's writes are nearly spent, more jobs would be paid for only to wait for them. */
const JOBS_WHEN_SCARCE = 2;

export interface Services {
  keys: Keys;
  timing: Timing;
  log: Logger;
  /** Aborted when the hub stops, or the App loses the repository. */
  signal: AbortSignal;
  /** The hub is a job of its own, which no worker can reach. */
  isDetached?: boolean;
}

export interface Surroundings {
  rulesChanged: () => void;
  /** Asks for a pass over one of the repository's issues or pull requests. */
  wake: (number: number) => void;
  /** The installation's repositories. */
  all: () => Repository[];
}

export class Repository {
  readonly remote: Remote;
  readonly services: Services;
  readonly ledgers: LedgerStore;
  readonly discussions: Discussions;
  readonly gate: Gate;
  readonly configCheck: ConfigCheck;
  readonly slots: Slots;
  readonly wake: Surroundings["wake"];
  readonly spending: Spending;
  readonly #usage = new LRUCache<number, Map<number, UsageSoFar>>({ max: 1_000 });
  /** The newest rules that any pass has read. */
  rules: Rules | undefined;
  readonly #reader: RulesReader;
  readonly #rulesChanged: () => void;
  readonly #all: Surroundings["all"];

  constructor(remote: Remote, services: Services, { rulesChanged, wake, all }: Surroundings) {
    this.remote = remote;
    this.services = services;
    this.wake = wake;
    this.#all = all;
    this.ledgers = new LedgerStore(remote);
    this.discussions = new Discussions(remote, this.ledgers);
    this.spending = new Spending(this.ledgers, () =>
      all().flatMap((other) => (other === this ? [] : [other.spending])),
    );
    this.gate = new Gate(remote, this.ledgers, services.timing, wake);
    this.slots = new Slots(wake);
    this.#reader = new RulesReader(remote);
    this.configCheck = new ConfigCheck(remote, this.#reader);
    this.#rulesChanged = rulesChanged;
  }

  /** What each of a ledger's assignments has reported using so far. */
  usageOf(number: number): Map<number, UsageSoFar> {
    const usage = this.#usage.get(number) ?? new Map<number, UsageSoFar>();
    this.#usage.set(number, usage);
    return usage;
  }

  /** Another repository of the same installation. */
  sibling(fullName: string): Repository | undefined {
    return this.#all().find(({ remote }) => fold(fullNameOf(remote)) === fold(fullName));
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

  jobLimit(rules = this.rules): number {
    const { isScarce } = this.remote.installation.limits.writes;
    return Math.min(rules?.config.max_jobs ?? 0, isScarce ? JOBS_WHEN_SCARCE : Infinity);
  }

  context(
    number: number,
    { rules, neighbours, touched = new Map() }: Pick<Context, "rules" | "neighbours"> & Partial<Context>,
  ): Context {
    return {
      rules,
      touched,
      jobLimit: this.jobLimit(rules),
      neighbours,
      others: this.slots.othersThan(number),
      openQuests: () => this.ledgers.openQuests,
      pools: this.spending.pools(number, rules, Date.now()),
      usage: this.usageOf(number),
      now: Date.now(),
      isDetached: this.services.isDetached,
      seal: (...approval) => this.services.keys.seal(this.remote.id, ...approval),
    };
  }
}

/** The part of the rules that can change things for a quest or pull request that is at rest. */
function bearing({ config, policies, blockers, agents, hasWorkflow }: Rules): string {
  const { label, gate, base, max_jobs, repositories, budget, targets } = config;
  const limits = agents.flatMap(({ name, maxParallel }) => (maxParallel ? [[name, maxParallel]] : []));
  const bounds = [
    config.merge,
    base,
    max_jobs,
    repositories,
    limits,
    budget,
    targets,
    policies.map((policy) => policy.budget),
  ];
  return JSON.stringify([label, gate, bounds, blockers, hasWorkflow]);
}
