// Downloads an issue's attachments, outside the sandbox. No request carries a token, and none leaves GitHub's upload hosts.
import { createWriteStream, rmSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpClient } from "@actions/http-client";
import type { Handout, Omission } from "../core/discussion.ts";
import { LIMITS } from "../core/limits.ts";
import { isUpload } from "../core/uploads.ts";

const REDIRECTS = 3;
const SILENCE_MS = 20_000;
const ALL_MS = 120_000;
const RETRY_MS = 500;
/** An image's address has no extension, and CLIs go by that to show a file to the model as a picture. */
const IMAGE = /^image\/(png|jpeg|gif|webp|svg)\b/;

export interface Downloads {
  /** Each with its name in the folder. */
  saved: { url: string; name: string }[];
  unfetched: Omission[];
}

interface Trip {
  site: string;
  dir: string;
  signal: AbortSignal;
  /** Bytes that all further files may take. */
  room: number;
}

class LeftOut extends Error {
  readonly why: Omission["why"];

  constructor(why: Omission["why"]) {
    super(why);
    this.why = why;
  }
}

/** In order, so that every job leaves out the same files when there are too many bytes. It never rejects. */
export async function download(
  attachments: Handout["attachments"],
  { site, dir, signal }: Omit<Trip, "room">,
): Promise<Downloads> {
  const patience = AbortSignal.any([signal, AbortSignal.timeout(ALL_MS)]);
  const trip = { site, dir, signal: patience, room: LIMITS.allAttachmentBytes };
  const downloads: Downloads = { saved: [], unfetched: [] };
  for (const [index, { url, signed }] of attachments.slice(0, LIMITS.attachments).entries()) {
    const attempt = (): Promise<string> => save(signed ?? url, `${index + 1}-${nameOf(url)}`, trip);
    try {
      const name = await attempt().catch((error: unknown) => {
        if (error instanceof LeftOut) throw error;
        return sleep(RETRY_MS, undefined, { signal: patience }).then(attempt);
      });
      downloads.saved.push({ url, name });
    } catch (error) {
      downloads.unfetched.push({ why: error instanceof LeftOut ? error.why : "failed", what: url });
    }
  }
  return downloads;
}

async function save(url: string, stem: string, trip: Trip): Promise<string> {
  const response = await open(url, trip);
  const { "content-type": type = "", "content-length": length } = response.headers;
  const extension = IMAGE.exec(type)?.[1];
  const name = extension && !stem.includes(".") ? `${stem}.${extension}` : stem;
  const file = join(trip.dir, name);
  const most = Math.min(LIMITS.attachmentBytes, trip.room);
  let bytes = 0;
  async function* counted(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > most) throw new LeftOut("too_large");
      yield chunk;
    }
  }
  try {
    if (type.startsWith("video/")) throw new LeftOut("video");
    if (Number(length) > most) throw new LeftOut("too_large");
    await pipeline(response, counted, createWriteStream(file), { signal: trip.signal });
  } catch (error) {
    response.destroy();
    rmSync(file, { force: true });
    throw error;
  }
  trip.room -= bytes;
  return name;
}

/** Follows redirects itself, so that each address is checked before it is asked. */
async function open(address: string, { site, signal }: Trip): Promise<IncomingMessage> {
  const client = new HttpClient("questline-worker", [], { allowRedirects: false, socketTimeout: SILENCE_MS });
  for (let url = new URL(address), hops = 0; hops <= REDIRECTS; hops++) {
    signal.throwIfAborted();
    // The site itself sends a stranger to its sign-in page.
    if (!isUpload(url.href, site)) throw new LeftOut(url.origin === new URL(site).origin ? "no_access" : "other_host");
    const { message } = await client.get(url.href);
    const { statusCode = 0, headers } = message;
    if (statusCode === 200) return message;
    message.destroy();
    if ([401, 403, 404, 410].includes(statusCode)) throw new LeftOut("no_access");
    if (statusCode >= 400 || !headers.location) throw new Error(`HTTP ${statusCode}`);
    url = new URL(headers.location, url);
  }
  throw new LeftOut("failed");
}

function nameOf(url: string): string {
  const last = URL.parse(url)?.pathname.split("/").at(-1) ?? "";
  return last.replace(/%[\da-f]{2}|[^\w.-]/gi, "_").slice(-100);
}
