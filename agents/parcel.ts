// A checkpoint that could not reach the hub waits in an artifact. Artifacts are as public as the repository, and the hub
// has not yet taken secrets out of this one, so it is encrypted with a key that the job got with its ticket.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { Checkpoint } from "../core/messages.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export const parcelName = (serial: number): string => `questline-parcel-${serial}`;

/** Zero for any other artifact. */
export function serialIn(name: string): number {
  return Number(/^questline-parcel-(\d{1,6})$/.exec(name)?.[1] ?? 0);
}

export function wrap(checkpoint: Checkpoint, key: string): Uint8Array {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, Buffer.from(key, "hex"), nonce);
  return Buffer.concat([nonce, cipher.update(JSON.stringify(checkpoint)), cipher.final(), cipher.getAuthTag()]);
}

/** The checkpoint's JSON. Throws if the parcel was not made with this key. */
export function unwrap(parcel: Uint8Array, key: string): Uint8Array {
  const decipher = createDecipheriv(CIPHER, Buffer.from(key, "hex"), parcel.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(parcel.subarray(-TAG_BYTES));
  return Buffer.concat([decipher.update(parcel.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
}
