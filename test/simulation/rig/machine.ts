// Takes from this process all that could differ between two runs: the clock, randomness, and work on other threads.
// It is imported before anything else, because libraries keep the functions that they find as they load.
import crypto, { createHmac, createPrivateKey, createPublicKey, KeyObject, type webcrypto } from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { promisify } from "node:util";
import { install } from "@sinonjs/fake-timers";
import { Dice } from "./dice.ts";

export const SECOND = 1_000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

const clock = install({
  toFake: ["Date", "performance", "setTimeout", "clearTimeout", "setInterval", "clearInterval"],
});
let entropy = new Dice(0);

/** Whatever was under way is never heard of again. */
export function reboot(seed: number, now: number): void {
  clock.reset();
  clock.setSystemTime(now);
  // To a cache, an entry that was made at zero has no age.
  clock.tick(1);
  entropy = new Dice(~seed);
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function never(): Promise<never> {
  return new Promise(() => undefined);
}

/** Fires timers one at a time until `work` is done. A step is one timer and all that follows from it at that instant. */
export async function drive<Result>(work: Promise<Result>, afterStep: () => void): Promise<Result> {
  const state = { isDone: false };
  void work.catch(() => undefined).then(() => (state.isDone = true));
  for (;;) {
    await new Promise(setImmediate);
    afterStep();
    if (state.isDone) return await work;
    clock.next();
  }
}

/** No secret: the primes are the nearest below a power of two. Drawing them would take longer than a seed. */
function rsaKeys(offsets: bigint[]): { privateKey: KeyObject; publicKey: KeyObject } {
  const [p = 0n, q = 0n] = offsets.map((offset) => 2n ** 1024n - offset);
  const inverse = (a: bigint, m: bigint): bigint => (a === 1n ? 1n : m - (inverse(m % a, a) * m - 1n) / a);
  const d = inverse(65537n, (p - 1n) * (q - 1n));
  const numbers = { n: p * q, e: 65537n, d, p, q, dp: d % (p - 1n), dq: d % (q - 1n), qi: inverse(q, p) };
  const parts = Object.entries(numbers).map(([name, value]) => {
    const hex = value.toString(16);
    return [name, Buffer.from(hex.length % 2 ? `0${hex}` : hex, "hex").toString("base64url")];
  });
  const privateKey = createPrivateKey({ format: "jwk", key: { kty: "RSA", ...Object.fromEntries(parts) } });
  return { privateKey, publicKey: createPublicKey(privateKey) };
}

const keys = [rsaKeys([105n, 179n]), rsaKeys([1397n, 3177n])];
Object.assign(crypto, {
  generateKeyPair: Object.assign(() => undefined, { [promisify.custom]: async () => keys.shift() }),
  randomBytes: (size: number) => Buffer.from(entropy.hex(2 * size), "hex"),
  randomUUID: () => [8, 4, 4, 4, 12].map((digits) => entropy.hex(digits)).join("-"),
});
Math.random = () => entropy.next();

// The same signatures as Web Crypto's, which come back from a thread pool in any order.
const hmac = (key: webcrypto.CryptoKey, data: Uint8Array): Buffer =>
  createHmac("sha256", KeyObject.from(key)).update(data).digest();
Object.assign(crypto.subtle, {
  async sign(_: unknown, key: webcrypto.CryptoKey, given: ArrayBuffer) {
    const data = new Uint8Array(given);
    return new Uint8Array(key.type === "secret" ? hmac(key, data) : crypto.sign("sha256", data, KeyObject.from(key)))
      .buffer;
  },
  verify: async (_: unknown, key: webcrypto.CryptoKey, signature: Uint8Array, data: Uint8Array) =>
    key.type === "secret"
      ? hmac(key, data).equals(signature)
      : crypto.verify("sha256", data, KeyObject.from(key), signature),
});

AbortSignal.timeout = (ms) => {
  const limit = new AbortController();
  setTimeout(() => limit.abort(TIMED_OUT), ms);
  return limit.signal;
};
const TIMED_OUT = new DOMException("The operation was aborted due to timeout", "TimeoutError");

globalThis.fetch = () => Promise.reject(new Error("A simulation has no network."));
syncBuiltinESMExports();
