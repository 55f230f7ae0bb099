import type { ClientRequest, IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import type { Stop, UsageLimit } from "../../agents/adapters/adapter.ts";
import type { Allowance, Usage } from "../../core/messages.ts";
import type { ModelRequest } from "../sandbox/index.ts";
import type { Halt } from "./halt.ts";
import { resetOf, usageLimits } from "./limit-headers.ts";
import { decoderFor, TokenCount } from "./token-count.ts";

/** A longer wait is the hub's to arrange, with no runner billed for it. */
export const LONGEST_WAIT_MS = 60_000;
const LIMIT_STATUSES = new Set([429, 529]);
/** These only measure a prompt. */
const FREE_PATHS = /(count_?tokens|input_tokens)$/i;

/** Follows one assignment's model requests at the key proxy: what they use, and how the provider refuses them. */
export class Meter {
  /** Why the provider refused the latest request, if that was a limit or the key. */
  trouble: Stop | undefined;
  limits: UsageLimit[] = [];
  /** The size of the latest prompt. */
  contextTokens: number | undefined;
  lastCallAt = 0;
  readonly #onChange: () => void;
  readonly #halt: Halt;
  readonly #exchanges = new Set<Promise<void>>();
  #allowance: Allowance | undefined;
  #counted = 0;
  #claimed: Usage = { tokens: 0, costUsd: null };
  #limitedSince: number | undefined;

  constructor(halt: Halt, allowance: Allowance | undefined, onChange: () => void) {
    this.#onChange = onChange;
    this.#halt = halt;
    this.#allowance = allowance;
  }

  /** A CLI's own count stands in where its requests do not pass the proxy. It can never lower ours. */
  get usage(): Usage {
    return { tokens: Math.max(this.#counted, this.#claimed.tokens), costUsd: this.#claimed.costUsd };
  }

  get isWaiting(): boolean {
    return this.#exchanges.size > 0;
  }

  allow(allowance: Allowance): void {
    this.#allowance = allowance;
    this.#enforce();
  }

  /** What the CLI says that it has used since it last said so. */
  claim({ tokens, costUsd }: { tokens?: number; costUsd?: number }): void {
    if (isAmount(tokens)) this.#claimed.tokens += Math.ceil(tokens);
    if (isAmount(costUsd)) this.#claimed.costUsd = (this.#claimed.costUsd ?? 0) + costUsd;
    this.#enforce();
    this.#onChange();
  }

  admit(request: ModelRequest): string | ((upstream: ClientRequest) => void) {
    this.#enforce((used, allowed) => used >= allowed);
    if (this.#halt.reason) return `the agent is being stopped (${this.#halt.reason.failure})`;
    return (upstream) => {
      const exchange = this.#follow(request, upstream).finally(() => {
        this.#exchanges.delete(exchange);
        this.lastCallAt = Date.now();
        this.#onChange();
      });
      this.#exchanges.add(exchange);
    };
  }

  /** Once the proxy is closed: the count is final after this. */
  async settle(): Promise<void> {
    await Promise.all(this.#exchanges);
  }

  #follow({ method, path, bytes }: ModelRequest, upstream: ClientRequest): Promise<void> {
    const isBilled = method === "POST" && !FREE_PATHS.test(path);
    let counting: Promise<void> | undefined;
    upstream.on("response", (answer) => {
      if (!isBilled) return;
      this.#note(answer);
      if ((answer.statusCode ?? 0) < 300) counting = this.#count(answer, new TokenCount(bytes));
    });
    return new Promise((resolve) => upstream.on("close", () => resolve(counting)));
  }

  async #count(answer: IncomingMessage, count: TokenCount): Promise<void> {
    let added = 0;
    const update = (): void => {
      this.#counted += count.tokens - added;
      added = count.tokens;
      this.#enforce();
    };
    const decoder = decoderFor(answer.headers["content-encoding"]);
    if (decoder) answer.on("close", () => decoder.end()).pipe(decoder, { end: false });
    const body = (decoder ?? answer).on("data", (chunk: Buffer) => {
      count.add(chunk);
      update();
    });
    await finished(body).catch(() => {});
    count.end(answer.complete);
    if (count.input > 0) this.contextTokens = count.input;
    update();
  }

  #note({ statusCode = 0, headers }: IncomingMessage): void {
    const limits = usageLimits(headers);
    if (limits.length > 0) this.limits = limits;
    this.trouble = undefined;
    if (statusCode === 401) this.trouble = { failure: "auth", detail: "The provider refused the key (HTTP 401)." };
    if (!LIMIT_STATUSES.has(statusCode)) return void (this.#limitedSince = undefined);
    const resetAt = resetOf(headers);
    const detail = `The provider reported a limit (HTTP ${statusCode}).`;
    this.trouble = { failure: "rate_limit", detail, ...(resetAt && { resetAt }) };
    // Many short waits add up to a long one.
    this.#limitedSince ??= Date.now();
    if ((resetAt ?? Date.now()) - this.#limitedSince > LONGEST_WAIT_MS) this.#halt.stop(this.trouble);
  }

  #enforce(isOver = (used: number, allowed: number): boolean => used > allowed): void {
    if (!this.#allowance) return;
    const { tokens, costUsd } = this.usage;
    const { tokens: maxTokens, costUsd: maxCost } = this.#allowance;
    const spent = isOver(tokens, maxTokens)
      ? `${tokens} tokens, and the budget had ${maxTokens} left`
      : costUsd !== null &&
        isOver(costUsd, maxCost) &&
        `$${costUsd.toFixed(2)}, and the budget had $${maxCost.toFixed(2)} left`;
    if (spent) this.#halt.stop({ failure: "budget", detail: `The agent was stopped: it used ${spent}.` });
  }
}

function isAmount(value: unknown): value is number {
  return typeof value === "number" && value >= 0 && value <= 1e12;
}
