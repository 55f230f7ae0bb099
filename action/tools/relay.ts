import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import { CONFIRM_TOOL, type HeldCall } from "../../agents/confirm.ts";
import type { Assignment, ToolCall, ToolReply } from "../../core/messages.ts";
import { fold } from "../../core/text.ts";
import { CLOSING_TOOL } from "../../core/tools.ts";
import type { Job } from "../job.ts";
import { messageOf } from "../outcome.ts";
import { confirm, confirmUrlOf } from "./confirm.ts";

const GRACE_MS = 5_000;
const MAX_CALLS = 16;

/** Passes one agent run's tool calls to the hub, which alone decides on them, and remembers how they went. */
export class Relay {
  /** Set by the last closing call that the hub accepted, or by a question to a person. */
  outcome: { result: unknown } | { asked: true } | undefined;
  /** Why the last refused call was refused. */
  refusal: string | undefined;
  /** Calls that have no answer yet. */
  inFlight = 0;
  lastCallAt = 0;
  /** Set when a person confirms tool calls. */
  readonly confirmUrl: string | undefined;
  readonly #job: Job;
  readonly #assignment: Assignment;
  readonly #onCall: (call: ToolCall) => void;
  readonly #grace = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(job: Job, assignment: Assignment, onCall: (call: ToolCall) => void) {
    this.confirmUrl = confirmUrlOf(job.options.env);
    this.#job = job;
    this.#assignment = assignment;
    this.#onCall = onCall;
  }

  /** Aborted when the agent lingers after its outcome. */
  get graceOver(): AbortSignal {
    return this.#grace.signal;
  }

  /** Calls go one at a time, except those that wait for another agent or a person. Such a wait ends when its caller is `gone`. */
  async call(name: string, args: unknown, gone?: AbortSignal): Promise<ToolReply> {
    if (this.inFlight >= MAX_CALLS) return this.refuse(name, "Too many calls at once. Wait for each answer.");
    this.inFlight += 1;
    const asks = name === CONFIRM_TOOL && this.confirmUrl;
    const waits = asks || waitsForAgent(name, args);
    const reply = this.#last
      .then(() => (asks ? this.#confirm(asks, args, gone) : this.#send(name, args, waits ? gone : undefined)))
      .finally(() => {
        this.inFlight -= 1;
        this.lastCallAt = Date.now();
      });
    if (!waits) this.#last = reply;
    return reply;
  }

  refuse(name: string, reason: string): ToolReply {
    this.refusal = reason;
    this.#job.log.quote(`${name} was refused: ${reason}`);
    return { ok: false, reason };
  }

  /** An agent may exit before its last call is answered, and the answer still counts. A stopped job does not wait. */
  async settle(): Promise<void> {
    const stopped = Promise.withResolvers<unknown>();
    const listener = addAbortListener(this.#job.signal, stopped.resolve);
    await Promise.race([this.#last, stopped.promise]);
    listener[Symbol.dispose]();
    clearTimeout(this.#timer);
  }

  async #confirm(url: string, args: unknown, gone: AbortSignal | undefined): Promise<ToolReply> {
    const { redactor, signal } = this.#job;
    const { tool_name: tool = "", input = {} } = (args ?? {}) as Partial<HeldCall>;
    const held = redactor.message({ tool_name: tool, input, agent: this.#assignment.agent.name });
    const answer = await confirm(url, held, AbortSignal.any([signal, ...(gone ? [gone] : [])]));
    return { ok: true, result: answer.behavior === "allow" ? { ...answer, updatedInput: input } : answer };
  }

  async #send(name: string, args: unknown, gone: AbortSignal | undefined): Promise<ToolReply> {
    const job = this.#job;
    const closes = name === CLOSING_TOOL[this.#assignment.kind];
    if (closes && this.outcome && "asked" in this.outcome) {
      return this.refuse(name, "You have asked a person. Stop now; the work goes on when they have answered.");
    }
    try {
      const call = {
        assignment: this.#assignment.id,
        id: randomUUID(),
        ...job.redactor.message({ name, arguments: args }),
      };
      this.#onCall(call);
      const reply = await job.options.hub.callTool(call, AbortSignal.any([job.signal, ...(gone ? [gone] : [])]));
      if (!reply.ok) return this.refuse(name, reply.reason);
      if (reply.ends || closes) {
        this.outcome = reply.ends ? { asked: true } : { result: call.arguments };
        job.log.say(`The hub accepted ${name}`);
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#grace.abort(), job.options.graceMs ?? GRACE_MS).unref();
      }
      return reply;
    } catch (error) {
      if (gone?.aborted) return { ok: false, reason: "Nobody waits for this call any more." };
      job.heed(error);
      return this.refuse(name, messageOf(error));
    }
  }
}

function waitsForAgent(name: string, args: unknown): boolean {
  const to = (args as { to?: unknown } | null)?.to;
  return name === "inbox_read" || (name === "ask" && typeof to === "string" && fold(to) !== "human");
}
