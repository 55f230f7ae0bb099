// Everything that the hub signs. The keys come from the App's private key, so two hubs agree without sharing state.
import { createHash, createHmac, createPrivateKey, hkdfSync } from "node:crypto";
import { jwtVerify, SignJWT } from "jose";
import * as z from "zod";
import { Refusal } from "../core/messages.ts";

const Ticket = z.object({
  installation: z.number(),
  repositoryId: z.number(),
  repository: z.string(),
  attempt: z.string(),
  holder: z.string(),
});
/** Names its bearer. What the bearer may do, and for how long, is in the ledger. */
export type Ticket = z.infer<typeof Ticket>;

export class Keys {
  readonly #seal: Uint8Array;
  readonly #ticket: Uint8Array;
  readonly #parcel: Uint8Array;

  /** Without a key there is no secret, and anyone can make what this signs. */
  constructor(privateKey?: string) {
    // From the key itself, not its file, so that saving the file another way costs no approval.
    const secret = privateKey ? createPrivateKey(privateKey).export({ type: "pkcs8", format: "der" }) : "no key";
    const derive = (use: string): Uint8Array => new Uint8Array(hkdfSync("sha256", secret, "questline", use, 32));
    this.#seal = derive("approval");
    this.#ticket = derive("ticket");
    this.#parcel = derive("parcel");
  }

  seal(repositoryId: number, head: string, mergeBase: string, required: string): string {
    return createHmac("sha256", this.#seal).update(`${repositoryId}:${head}:${mergeBase}:${required}`).digest("hex");
  }

  parcelKey(holder: string): string {
    return createHmac("sha256", this.#parcel).update(holder).digest("hex");
  }

  /** Holds no time, so a repeated claim gets the same ticket. */
  issue(ticket: Ticket): Promise<string> {
    return new SignJWT(ticket).setProtectedHeader({ alg: "HS256" }).sign(this.#ticket);
  }

  async check(token: string): Promise<Ticket> {
    try {
      return Ticket.parse((await jwtVerify(token, this.#ticket, { algorithms: ["HS256"] })).payload);
    } catch {
      throw new Refusal(
        "denied",
        "This hub did not issue the ticket. If the App's key has changed, a new job follows.",
      );
    }
  }
}

/** The ledger is public, so it holds only this digest of what proves a claim. */
export function holderOf(run: string, runAttempt: string, nonce: string): string {
  return createHash("sha256").update(`${run}:${runAttempt}:${nonce}`).digest("hex");
}
