import type { Stop } from "../../agents/adapters/adapter.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;

/** The worker's own reason to stop one assignment. The first one counts. */
export class Halt {
  reason: Stop | undefined;
  readonly #controller = new AbortController();
  readonly #timer: NodeJS.Timeout | undefined;

  constructor(timeLeftMs?: number) {
    if (timeLeftMs === undefined || timeLeftMs > MAX_TIMER_MS) return;
    const detail = "The job was near its time limit, so the agent was stopped for a new job to go on.";
    this.#timer = setTimeout(() => this.stop({ failure: "handover", detail }), Math.max(0, timeLeftMs)).unref();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  stop(reason: Stop): void {
    this.reason ??= reason;
    this.#controller.abort();
  }

  close(): void {
    clearTimeout(this.#timer);
  }
}
