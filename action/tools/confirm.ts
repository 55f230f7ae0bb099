// For `questline run --confirm`: a tool call that the agent's CLI holds until the person at the terminal has answered.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { type Confirmation, CONFIRM_URL_VARIABLE, type HeldCall } from "../../agents/confirm.ts";

/** Only the worker has this address, and it is the terminal that answers, so no agent can say yes to itself. */
export function confirmUrlOf(env: NodeJS.ProcessEnv): string | undefined {
  return env[CONFIRM_URL_VARIABLE] || undefined;
}

/** Not with `fetch`, which would give up on a person after five minutes. */
export async function postAndWait<Reply>(url: string, message: HeldCall, signal?: AbortSignal): Promise<Reply> {
  const sent = request(url, { method: "POST", agent: false, signal }).end(JSON.stringify(message));
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  return (await json(response)) as Reply;
}

/** Whatever goes wrong, the answer is no. */
export async function confirm(url: string, call: HeldCall, signal: AbortSignal): Promise<Confirmation> {
  return postAndWait<Confirmation>(url, call, signal).catch(() => ({ behavior: "deny", message: "Nobody answered." }));
}
