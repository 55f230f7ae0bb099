// Keeps one kind of request inside GitHub's limits, and shares what they allow among an installation's repositories.
import { addAbortListener } from "node:events";

export interface Limit {
  most: number;
  span: number;
  /** The share of `most` that is handed out evenly over the span, so that no burst is followed by a standstill. */
  spread: number;
}

export type Urgency = "urgent" | "needed" | "cosmetic";

/** The share of each limit that a request must leave: to quiet repositories, to running jobs, and to needed writes. */
const LEAVES = { busy: 0.1, jobs: 0.2, cosmetic: 0.25 };
/** However scarce writes are, one this often is cosmetic, so that people can see that work goes on. */
const COSMETIC_EVERY = 120_000;

type Line = Map<number, PromiseWithResolvers<void>[]>;

export class Pacer {
  /** The longest span first. */
  readonly limits: [Limit, ...Limit[]];
  /** Until GitHub shows that it has limits, requests are only counted. An Enterprise Server may have none. */
  isEnforced = false;
  pausedUntil = 0;
  readonly #uses: { at: number; repository: number }[] = [];
  readonly #usesOf = new Map<number, number>();
  /** By repository. One that has had a turn goes to the back. */
  readonly #lines: Record<Urgency, Line> = { urgent: new Map(), needed: new Map(), cosmetic: new Map() };
  readonly #signal: AbortSignal;
  #cosmeticAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(limits: Pacer["limits"], signal: AbortSignal) {
    this.limits = limits;
    this.#signal = signal;
    addAbortListener(signal, () => {
      clearTimeout(this.#timer);
      for (const line of Object.values(this.#lines))
        for (const { reject } of [...line.values()].flat()) reject(signal.reason);
    });
  }

  /** Whether something that is needed has to wait. */
  get isHolding(): boolean {
    return this.#lines.urgent.size + this.#lines.needed.size > 0 || this.pausedUntil > Date.now();
  }

  /** Whether a cosmetic write would leave enough. */
  get hasRoom(): boolean {
    return this.#freeAt(LEAVES.cosmetic) <= Date.now();
  }

  /** Whether more jobs would only wait for one another. */
  get isScarce(): boolean {
    return this.isEnforced && this.#freeAt(LEAVES.jobs, this.limits.slice(0, 1)) > Date.now();
  }

  /** Resolves when the request may go, and counts it. */
  async turn(repository: number, urgency: Urgency): Promise<void> {
    this.#signal.throwIfAborted();
    const waiter = Promise.withResolvers<void>();
    const line = this.#lines[urgency];
    if (!line.get(repository)?.push(waiter)) line.set(repository, [waiter]);
    this.#serve();
    await waiter.promise;
  }

  count(repository: number): void {
    const now = Date.now();
    const tally = (of: number, more: number): unknown => this.#usesOf.set(of, (this.#usesOf.get(of) ?? 0) + more);
    this.#uses.push({ at: now, repository });
    tally(repository, 1);
    const over = this.#uses.findIndex(({ at }) => at > now - this.limits[0].span);
    for (const old of this.#uses.splice(0, over)) tally(old.repository, -1);
  }

  #serve(): void {
    clearTimeout(this.#timer);
    for (let next = this.#next(); next; next = this.#next()) {
      const { at, urgency, repository } = next;
      if (at > Date.now()) return void (this.#timer = setTimeout(() => this.#serve(), at - Date.now()));
      const line = this.#lines[urgency];
      const waiters = line.get(repository) ?? [];
      waiters.shift()?.resolve();
      line.delete(repository);
      if (waiters.length > 0) line.set(repository, waiters);
      if (urgency === "cosmetic") this.#cosmeticAt = Date.now();
      this.count(repository);
    }
  }

  /** The first in order of those that may go now, or else the one that may go soonest. */
  #next(): { at: number; urgency: Urgency; repository: number } | undefined {
    const { urgent, needed, cosmetic } = this.#lines;
    const isQuiet = (repository: number): boolean =>
      (this.#usesOf.get(repository) ?? 0) < LEAVES.busy * this.limits[0].most;
    const [shown] = cosmetic.keys();
    const choices: [Urgency, repository: number | undefined, leaves: number, notBefore?: number][] = [
      ["urgent", urgent.keys().next().value, 0],
      ["cosmetic", shown, LEAVES.busy, this.#cosmeticAt + COSMETIC_EVERY],
      ["needed", needed.keys().next().value, LEAVES.busy],
      ["needed", [...needed.keys()].find(isQuiet), 0],
      ["cosmetic", shown, LEAVES.cosmetic],
    ];
    const soonest = Math.max(Date.now(), this.pausedUntil);
    return choices
      .flatMap(([urgency, repository, leaves, notBefore = 0]) => {
        if (repository === undefined) return [];
        return {
          urgency,
          repository,
          at: this.isEnforced ? Math.max(soonest, notBefore, this.#freeAt(leaves)) : soonest,
        };
      })
      .sort((a, b) => a.at - b.at)[0];
  }

  /** When one more request will leave this share of each span that it falls into, and the even part of what remains of it. */
  #freeAt(leaves: number, limits: Limit[] = this.limits): number {
    let freeAt = 0;
    for (const { most, span, spread } of limits) {
      const allowed = Math.floor(most * (1 - leaves));
      const even = Math.floor(most * spread);
      for (let since = allowed - even; since <= Math.min(allowed, this.#uses.length); since++) {
        const spare = allowed - since - 1;
        const sooner = spare > 0 ? Math.floor((span * spare) / even) : 0;
        freeAt = Math.max(freeAt, (this.#uses.at(-since)?.at ?? 0) + span - sooner);
      }
    }
    return freeAt;
  }
}
