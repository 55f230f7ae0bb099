// `--confirm`: asks the person about each tool call that a worker holds.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { stringify } from "yaml";
import type { Confirmation, HeldCall } from "../../agents/confirm.ts";
import { oneLine } from "../../core/text.ts";
import { isNo, isYes, type Screen } from "./screen.ts";

const PROMPT = "Allow it? [y]es, [n]o, [a]lways for this agent and tool, or say what to do instead:";

/** `onSilence` is called when there is nobody left to answer. */
export async function serveConfirmations(
  screen: Screen,
  stopping: AbortSignal,
  onSilence: () => void,
): Promise<{ url: string; close(): void }> {
  const always = new Set<string>();
  let turn: Promise<unknown> = Promise.resolve();

  async function decide({ agent = "", tool_name: tool, input }: HeldCall, gone: AbortSignal): Promise<Confirmation> {
    const what = `${agent} wants to use ${oneLine(literal(String(tool)))}`;
    const details = literal(stringify(input, { lineWidth: 0, blockQuote: "literal" }).trimEnd()).replace(/^/gm, "  | ");
    const signal = AbortSignal.any([stopping, gone]);
    let answer = always.has(what) ? "yes" : await screen.ask(`${what}:\n${details}`, PROMPT, signal);
    while (answer === "") answer = await screen.ask("", PROMPT, signal);
    if (answer === undefined && !signal.aborted) onSilence();
    if (/^a(lways)?$/i.test(answer ?? "")) always.add(what);
    if (isYes(answer) || always.has(what)) return { behavior: "allow" };
    return {
      behavior: "deny",
      message: `The user declined this call.${answer && !isNo(answer) ? ` They said: ${answer}` : ""}`,
    };
  }

  const path = `/${randomUUID()}`;
  const server = createServer((request, response) => {
    if (request.url !== path) return void response.writeHead(404).end();
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const held = json(request) as Promise<HeldCall>;
    // In turn, so that "always" also answers the calls that wait behind this one.
    turn = Promise.all([held, turn])
      .then(async ([call]) => response.end(JSON.stringify(await decide(call, gone.signal))))
      .catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  return { url, close: () => server.close().closeAllConnections() };
}

/** What is approved must be what is seen, so a character that hides or reorders text is spelt out, not dropped. */
function literal(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cf}\p{DI}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}
