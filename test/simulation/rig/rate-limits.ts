// GitHub's documented limits for one installation, and its answers past them.
import { HOUR, MINUTE } from "./machine.ts";

const PRIMARY = 5_000;
const WRITES = [
  { most: 80, span: MINUTE },
  { most: 500, span: HOUR },
];

export type Quota = "core" | "graphql";

export interface Refusal {
  status: number;
  headers: Record<string, string>;
  body: object;
  until: number;
}

export class RateLimits {
  /** When each write was taken. */
  readonly writes: number[] = [];
  readonly #quotas = { core: { used: 0, reset: 0 }, graphql: { used: 0, reset: 0 } };
  #blockedUntil = 0;

  get isHolding(): boolean {
    const spent = Object.values(this.#quotas).filter(({ used }) => used >= PRIMARY);
    return Date.now() < Math.max(this.#blockedUntil, ...spent.map(({ reset }) => reset));
  }

  /** As if something else that uses the installation had spent it. */
  exhaust(quota: Quota, ms: number): void {
    this.#quotas[quota] = { used: PRIMARY, reset: Math.ceil((Date.now() + ms) / 1000) * 1000 };
  }

  block(ms: number): void {
    this.#blockedUntil = Date.now() + ms;
  }

  /** Counts a request, unless it is refused. */
  admit(quota: Quota, isWrite: boolean): Refusal | undefined {
    const now = Date.now();
    if (this.#quotas[quota].reset <= now)
      this.#quotas[quota] = { used: 0, reset: Math.ceil((now + HOUR) / 1000) * 1000 };
    const { used, reset } = this.#quotas[quota];
    const refusal = (message: string, until: number, headers: Record<string, string>): Refusal =>
      // GraphQL tells of its own limit in an answer that looks like a success.
      quota === "graphql" && used >= PRIMARY
        ? { status: 200, headers, until, body: { errors: [{ type: "RATE_LIMITED", message }] } }
        : { status: 403, headers, until, body: { message } };
    if (used >= PRIMARY) return refusal("API rate limit exceeded for installation.", reset, this.headers(quota));

    const frees = isWrite ? WRITES.map(({ most, span }) => (this.writes.at(-most) ?? 0) + span) : [];
    const until = Math.max(this.#blockedUntil, ...frees);
    if (until > now) {
      const headers = { ...this.headers(quota), "retry-after": String(Math.ceil((until - now) / 1000)) };
      return refusal("You have exceeded a secondary rate limit.", until, headers);
    }
    this.#quotas[quota].used++;
    if (isWrite) this.writes.push(now);
    return undefined;
  }

  /** A 304 costs nothing. */
  refund(quota: Quota): void {
    this.#quotas[quota].used--;
  }

  headers(quota: Quota): Record<string, string> {
    const { used, reset } = this.#quotas[quota];
    return {
      "x-ratelimit-limit": String(PRIMARY),
      "x-ratelimit-remaining": String(PRIMARY - used),
      "x-ratelimit-reset": String(reset / 1000),
      "x-ratelimit-resource": quota,
    };
  }
}
