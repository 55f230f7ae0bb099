import type { Omission } from "../core/discussion.ts";
import { LIMITS } from "../core/limits.ts";
import type { Allowance, Hub, Progress } from "../core/messages.ts";
import { cut, oneLine } from "../core/text.ts";

const ACTIVITY_MS = 1_000;
const HEARTBEAT_MS = 30_000;

/** Tells the hub how one assignment is going. Nothing ever waits for it. */
export class Reporter {
  readonly startedAt = Date.now();
  /** What runs the agent, as far as that is known. */
  readonly target: Pick<Progress, "cli" | "model" | "chosen"> = {};
  /** Asked for each report, once an agent runs. */
  measure: () => Pick<Progress, "usage" | "status"> = () => ({});
  /** How often the agent has been started, for a review in parts. */
  runs: number | undefined;
  unfetched: Omission[] | undefined;
  onAllowance: (allowance: Allowance) => void = () => {};
  readonly #assignment: number;
  readonly #send: Hub["progress"];
  readonly #onError: (error: unknown) => void;
  #step = "";
  #activity: string[] = [];
  #timer: NodeJS.Timeout | undefined;
  #sentAt = 0;
  #inFlight = 0;
  #hasNews = false;
  #closed = false;

  constructor(assignment: number, send: Hub["progress"], onError: (error: unknown) => void) {
    this.#assignment = assignment;
    this.#send = send;
    this.#onError = onError;
  }

  step(step: string): void {
    this.#step = cut(step, LIMITS.activityChars);
    this.#report();
  }

  activity(line: string): void {
    if (!line.trim()) return;
    if (this.#activity.push(line) > LIMITS.activityLines) this.#activity.shift();
    this.news();
  }

  /** Has the next report sent soon. */
  news(): void {
    if (this.#hasNews) return;
    this.#hasNews = true;
    this.#schedule();
  }

  /** A report that arrives after `finish` may be refused, which says nothing about the next assignment. */
  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  /** While the hub is slow to answer, reports wait instead of piling up. */
  #schedule(): void {
    if (this.#closed || this.#inFlight > 0) return;
    clearTimeout(this.#timer);
    const due = this.#sentAt + (this.#hasNews ? ACTIVITY_MS : HEARTBEAT_MS);
    this.#timer = setTimeout(() => this.#report(), Math.max(0, due - Date.now())).unref();
  }

  #report(): void {
    if (this.#closed) return;
    clearTimeout(this.#timer);
    this.#sentAt = Date.now();
    this.#hasNews = false;
    this.#inFlight += 1;
    const activity = this.#activity.map((line) => cut(oneLine(line), LIMITS.activityChars));
    this.#send({ assignment: this.#assignment, ...this.target, ...this.measure(), step: this.#step, activity })
      .then((reply) => this.#closed || (reply?.allowance && this.onAllowance(reply.allowance)))
      .catch((error: unknown) => this.#closed || this.#onError(error))
      .finally(() => {
        this.#inFlight -= 1;
        this.#schedule();
      });
  }
}
