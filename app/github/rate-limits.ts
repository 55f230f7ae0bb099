// GitHub's documented limits for one installation, and what its answers say about them.
import { setTimeout as sleep } from "node:timers/promises";
import { statusOf } from "./errors.ts";
import { type Limit, Pacer, type Urgency } from "./pacer.ts";

const MINUTE = 60_000;
/** GitHub counts a request when it arrives, which is a moment after it is counted here. */
const MARGIN = 5_000;

const perHour = (most: number): Limit => ({ most, span: 60 * MINUTE + MARGIN, spread: 0.25 });
const perMinute = (most: number): Limit => ({ most, span: MINUTE + MARGIN, spread: 0 });

type Headers = Record<string, string | number | undefined>;

export interface Outgoing {
  repository: number;
  quota: "core" | "graphql";
  isWrite: boolean;
  urgency: Urgency;
  /** It costs no quota if the answer is 304. */
  isConditional: boolean;
}

export class RateLimits {
  readonly writes: Pacer;
  readonly #quotas: Record<Outgoing["quota"], Pacer>;
  readonly #signal: AbortSignal;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
    this.writes = new Pacer([perHour(500), perMinute(80)], signal);
    const quota = (): Pacer => new Pacer([perHour(5_000), perMinute(900)], signal);
    this.#quotas = { core: quota(), graphql: quota() };
  }

  get isHolding(): boolean {
    return this.#all.some(({ isHolding }) => isHolding);
  }

  get #all(): Pacer[] {
    return [this.writes, ...Object.values(this.#quotas)];
  }

  /** A cosmetic write has had its turn among the writes already, before its text was made. */
  async turn({ repository, quota, isWrite, urgency, isConditional }: Outgoing): Promise<void> {
    if (!isConditional) await this.#quotas[quota].turn(repository, urgency === "urgent" ? urgency : "needed");
    if (isWrite && urgency !== "cosmetic") await this.writes.turn(repository, urgency);
  }

  isPaused({ quota }: Outgoing): boolean {
    return this.#quotas[quota].pausedUntil > Date.now();
  }

  async outwait(request: Outgoing): Promise<void> {
    const pacer = this.#quotas[request.quota];
    while (this.isPaused(request)) await sleep(pacer.pausedUntil - Date.now(), undefined, { signal: this.#signal });
  }

  answered({ repository, quota, isConditional }: Outgoing, headers: Headers): void {
    if (isConditional) this.#quotas[quota].count(repository);
    const most = Number(headers["x-ratelimit-limit"]);
    if (!(most > 0)) return;
    this.#quotas[quota].limits[0].most = most;
    for (const pacer of this.#all) pacer.isEnforced = true;
  }

  /** Whether the error is a rate limit. All that it covers then waits as long as GitHub asks, in the order that its docs give. */
  refused({ quota, isWrite }: Outgoing, error: unknown): boolean {
    const status = statusOf(error);
    if (status !== 403 && status !== 429) return false;
    const headers = (error as { response?: { headers: Headers } }).response?.headers ?? {};
    const pause = (pacers: Pacer[], ms: number): true => {
      for (const pacer of pacers) pacer.pausedUntil = Math.max(pacer.pausedUntil, Date.now() + ms);
      return true;
    };
    if (headers["retry-after"]) return pause(this.#all, Number(headers["retry-after"]) * 1000);
    if (headers["x-ratelimit-remaining"] === "0") {
      const spent = [this.#quotas[quota], ...(isWrite ? [this.writes] : [])];
      return pause(spent, Math.max(1000, Number(headers["x-ratelimit-reset"]) * 1000 - Date.now()));
    }
    return (status === 429 || isAboutRate(String(error))) && pause(this.#all, MINUTE);
  }
}

export function isAboutRate(message: string): boolean {
  return /rate limit|too quickly/i.test(message);
}
