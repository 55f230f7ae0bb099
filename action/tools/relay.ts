import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import type { Assignment, ToolReply } from "../../core/messages.ts";
import { CLOSING_TOOL } from "../../core/tools.ts";
import type { Job } from "../job.ts";
import { messageOf } from "../outcome.ts";

const GRACE_MS = 5_000;
/** Calls go to the hub one at a time, and this many may wait. */
const MAX_WAITING = 16;

/** Passes one agent run's tool calls to the hub, which alone decides on them, and remembers how they went. */
export class Relay {
  /** The last closing call that the hub accepted. */
  accepted: { arguments: unknown } | undefined;
  /** Why the last refused call was refused. */
  refusal: string | undefined;
  readonly #job: Job;
  readonly #assignment: Assignment;
  readonly #grace = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(job: Job, assignment: Assignment) {
    this.#job = job;
    this.#assignment = assignment;
  }

  /** Aborted when the agent lingers after its result. */
  get graceOver(): AbortSignal {
    return this.#grace.signal;
  }

  async call(name: string, args: unknown): Promise<ToolReply> {
    if (this.#waiting >= MAX_WAITING) return this.refuse(name, "Too many calls at once. Wait for each answer.");
    this.#waiting += 1;
    const reply = this.#last.then(() => this.#send(name, args)).finally(() => (this.#waiting -= 1));
    this.#last = reply;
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

  async #send(name: string, args: unknown): Promise<ToolReply> {
    const job = this.#job;
    try {
      const call = {
        assignment: this.#assignment.id,
        id: randomUUID(),
        ...job.redactor.message({ name, arguments: args }),
      };
      const reply = await job.options.hub.callTool(call);
      if (!reply.ok) return this.refuse(name, reply.reason);
      if (name === CLOSING_TOOL[this.#assignment.kind]) {
        this.accepted = { arguments: call.arguments };
        job.log.say(`The hub accepted ${name}`);
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#grace.abort(), job.options.graceMs ?? GRACE_MS).unref();
      }
      return reply;
    } catch (error) {
      job.heed(error);
      return this.refuse(name, messageOf(error));
    }
  }
}
