// Wakes a subject for what time alone changes: the end of a limit, a reminder, a missed heartbeat.

/** A timer cannot be set further than some 24 days ahead. */
const FURTHEST = 2 ** 30;

export interface Sleeper {
  signal: AbortSignal;
  nextSuspicion(): number | undefined;
  hasSilentJob(): boolean;
  wake(): void;
}

export class Alarm {
  readonly #sleeper: Sleeper;
  #timer: NodeJS.Timeout | undefined;

  constructor(sleeper: Sleeper) {
    this.#sleeper = sleeper;
  }

  set(wakeAt = Infinity): void {
    const sleeper = this.#sleeper;
    clearTimeout(this.#timer);
    const due = Math.min(wakeAt, sleeper.nextSuspicion() ?? Infinity);
    const ring = (): void => {
      if (sleeper.signal.aborted) return;
      if (sleeper.hasSilentJob() || Date.now() >= wakeAt) sleeper.wake();
      else this.set(wakeAt);
    };
    this.#timer = due === Infinity ? undefined : setTimeout(ring, Math.min(due - Date.now(), FURTHEST)).unref();
  }
}
