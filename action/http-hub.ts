import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { HttpClient } from "@actions/http-client";
import * as z from "zod";
import { parcelName, wrap } from "../agents/parcel.ts";
import {
  type Checkpoint,
  type Duty,
  type Hub,
  PROTOCOL,
  Refusal,
  type ToolCall,
  type ToolReply,
} from "../core/messages.ts";
import { cut, oneLine } from "../core/text.ts";
import type { Job, WorkerHub } from "./job.ts";
import { messageOf } from "./outcome.ts";

const RETRY = { firstMs: 200, maxMs: 15_000, giveUpMs: 10 * 60_000, pendingMs: 11 * 60_000 };
/** A big checkpoint keeps the hub busy, and silent, for minutes. */
export const SILENCE_MS = 8 * 60_000;

const Refused = z.object({ refusal: z.enum(["stale", "denied", "invalid"]), message: z.string() });
/** The hub has the call, and is waiting its turn under GitHub's rate limits. */
const Queued = z.object({ queued: z.literal(true) });

export interface HttpHubOptions {
  /** Without a trailing slash. */
  url: string;
  /** Asked again for each try, as a token lives for only a few minutes. */
  idToken: () => Promise<string>;
  mask: (secret: string) => void;
  /** Leaves an artifact. */
  leave?: (name: string, data: Uint8Array, scratch: string) => Promise<void>;
  retry?: typeof RETRY;
  client?: Pick<HttpClient, "post">;
}

interface Posting {
  bearer?: () => Promise<string>;
  signal?: AbortSignal;
  onTrouble?: () => Promise<void>;
}

type Next = { assignment: Duty | null };
type Answer = { reply: unknown } | { trouble: string; waitMs: number; isQueued?: boolean };

export function createHttpHub({ url, idToken, mask, leave, retry = RETRY, ...given }: HttpHubOptions): WorkerHub & Hub {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new Error(`The \`hub\` input must be the hub's https:// URL, not ${JSON.stringify(url)}. Fix the workflow.`);
  }
  const client =
    given.client ??
    new HttpClient("questline-worker", [], {
      keepAlive: true,
      allowRedirects: false,
      socketTimeout: SILENCE_MS,
    });
  const nonce = randomUUID();
  let claimed: string | undefined;
  let ticket = "";
  let parcelKey = "";
  let job: Job | undefined;
  let serial = 0;
  /** So that the calls that end an assignment do not each sit out the same outage. */
  let downSince: number | undefined;

  async function send(endpoint: string, body: string, bearer: string): Promise<Answer> {
    const headers = { authorization: `Bearer ${bearer}`, "content-type": "application/json" };
    let status: number, answer: string, retryAfter: string | undefined;
    try {
      const { message } = await client.post(endpoint, body, headers);
      [status, retryAfter] = [message.statusCode ?? 0, message.headers["retry-after"]];
      answer = await text(message);
    } catch (error) {
      return { trouble: messageOf(error), waitMs: 0 };
    }
    const said = `HTTP ${status} ${cut(oneLine(answer), 200)}`.trim();
    const reply = parseJson(answer);
    if (status === 408 || status === 429 || status >= 500)
      return { trouble: said, waitMs: waitOf(retryAfter), isQueued: Queued.safeParse(reply).success };
    if (status < 300 && reply) return { reply };
    const refused = Refused.safeParse(reply).data;
    if (refused) throw new Refusal(refused.refusal, refused.message);
    if (status === 413)
      throw new Refusal("invalid", `The hub, or a proxy before it, takes no message so large: ${said}`);
    throw new Refusal("denied", `${endpoint} does not answer as a hub does (${said}). Check the workflow's \`hub\`.`);
  }

  /** A hub with a new App key knows no older ticket. The same claim again gets a new one, so the job keeps its work. */
  async function post<Reply>(name: string, message: object, posting?: Posting): Promise<Reply> {
    try {
      return await deliver(name, message, posting);
    } catch (error) {
      if (!(error instanceof Refusal && error.kind === "denied" && claimed)) throw error;
      await claim(claimed);
      return await deliver(name, message, posting);
    }
  }

  async function claim(attempt: string): Promise<Duty | null> {
    const message = { protocol: PROTOCOL, attempt, nonce };
    const reply = await deliver<Next & { ticket: string; parcelKey: string }>("claim", message, { bearer: idToken });
    ({ ticket, parcelKey } = reply);
    claimed = attempt;
    mask(ticket);
    return reply.assignment;
  }

  async function deliver<Reply>(
    name: string,
    message: object,
    { bearer = async () => ticket, signal, onTrouble }: Posting = {},
  ): Promise<Reply> {
    const body = JSON.stringify(message);
    const soonest = Date.now() + retry.giveUpMs / 20;
    for (let backoff = retry.firstMs; ; backoff = Math.min(backoff * 2, retry.maxMs)) {
      const answer = await send(`${url}/worker/${name}`, body, await bearer());
      if ("reply" in answer || answer.isQueued) downSince = undefined;
      if ("reply" in answer) return answer.reply as Reply;
      const deadline = Math.max(soonest, (downSince ??= Date.now()) + retry.giveUpMs);
      await onTrouble?.();
      // The jitter keeps a hub that has just restarted from hearing every job at once.
      const waitMs = Math.max(answer.waitMs, backoff * (1 - Math.random() / 4));
      if (Date.now() + waitMs > deadline) {
        throw new Error(`Gave up on the hub at ${url} (${name}: ${answer.trouble}). Check that it is running.`);
      }
      await sleep(waitMs, undefined, { signal });
    }
  }

  /** The hub holds a call only as long as proxies allow. The same id makes each repeat the same call. */
  async function callTool(call: ToolCall, signal?: AbortSignal): Promise<ToolReply> {
    const deadline = Date.now() + retry.pendingMs;
    while (Date.now() < deadline) {
      signal?.throwIfAborted();
      const soonest = Date.now() + retry.firstMs;
      const reply = await post<ToolReply | { pending: true }>("tool", call, { signal });
      if (!("pending" in reply)) return reply;
      await sleep(Math.max(0, soonest - Date.now()));
    }
    return { ok: false, reason: `The hub did not finish ${call.name} in time. A late answer goes to your inbox.` };
  }

  /** At the first sign of trouble, since a cancelled job has only seconds. */
  async function leaveParcel(checkpoint: Checkpoint & { serial: number }): Promise<void> {
    if (!job || !leave) return;
    try {
      await leave(parcelName(checkpoint.serial), wrap(checkpoint, parcelKey), job.dir);
      job.log.say("The hub does not answer. The work so far is in an artifact, which the hub will pick up.");
    } catch (error) {
      job.log.say(`The hub does not answer, and the work could not be left in an artifact: ${messageOf(error)}`);
    }
  }

  return {
    async claim(attempt: string, claimant?: Job) {
      job = claimant;
      return await claim(attempt);
    },
    progress: (progress) => post("progress", progress),
    callTool,
    checkpoint(given) {
      const checkpoint = { ...given, serial: ++serial };
      let left: Promise<void> | undefined;
      return post("checkpoint", checkpoint, { onTrouble: () => (left ??= leaveParcel(checkpoint)) });
    },
    finish: async (finish) => (await post<Next>("finish", finish)).assignment,
  };
}

/** Retry-After is a number of seconds or a date. */
function waitOf(retryAfter = "0"): number {
  return (/^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now()) || 0;
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
