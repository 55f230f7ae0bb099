// A worker's call can outlast a proxy's patience, above all when GitHub's limits make the hub wait. The worker then
// repeats it, and each repeat would cost as many writes again.
import { createHash } from "node:crypto";

export class CallsUnderWay {
  readonly #calls = new Map<string, Promise<object>>();
  readonly #hold: number;
  readonly #isHolding: () => boolean;

  constructor(hold: number, isHolding: () => boolean) {
    this.#hold = hold;
    this.#isHolding = isHolding;
  }

  /** A repeat joins the call that it repeats. Resolves to nothing while that has to wait for a rate limit. */
  async answer(identity: string[], work: () => Promise<object>): Promise<object | undefined> {
    const key = identity.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");
    const call = this.#calls.get(key) ?? work().finally(() => this.#calls.delete(key));
    this.#calls.set(key, call);
    const queued = Promise.withResolvers<undefined>();
    const timer = setInterval(() => this.#isHolding() && queued.resolve(undefined), this.#hold).unref();
    try {
      return await Promise.race([call, queued.promise]);
    } finally {
      clearInterval(timer);
    }
  }
}
