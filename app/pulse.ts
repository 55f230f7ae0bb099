// What the hub hears from one ledger's running jobs and never stores: heartbeats, notes and how often they call.
import type { Job, Ledger } from "../core/ledger.ts";
import { LIMITS } from "../core/limits.ts";
import { liveJobs, underWay } from "../core/transitions.ts";

export class Pulse {
  /** Each assignment's last `task_update`. */
  readonly notes = new Map<number, string>();
  readonly #updates = new Map<number, Map<string, number>>();
  readonly #waits = new Map<number, { call: string; until: number }>();
  readonly #heard = new Map<string, number>();
  readonly #endedRuns = new Set<string>();
  readonly #silence: number;

  constructor(silence: number) {
    this.#silence = silence;
  }

  heardFrom(attempt: string): void {
    this.#heard.set(attempt, Date.now());
  }

  runEnded(attempt: string): void {
    this.#endedRuns.add(attempt);
  }

  /** Whether this job's run is worth a request. */
  suspects({ attempt, at }: Job): boolean {
    return this.#endedRuns.has(attempt) || Date.now() - (this.#heard.get(attempt) ?? at) > this.#silence;
  }

  /** When the first running job will have missed its heartbeat. One that has already is left to the sweep. */
  nextSuspicion(ledger: Ledger): number | undefined {
    const running = liveJobs(ledger).filter(({ state }) => state === "running");
    const times = running.map(({ attempt }) => (this.#heard.get(attempt) ?? Date.now()) + this.#silence + 1);
    return times.filter((time) => time > Date.now()).sort((a, b) => a - b)[0];
  }

  /** False past the limit. A repeated call counts once. */
  update(assignment: number, call: string, note: string): boolean {
    const recent = new Map([...(this.#updates.get(assignment) ?? [])].filter(([, at]) => at > Date.now() - 60_000));
    if (!recent.has(call) && recent.size >= LIMITS.updatesAMinute) return false;
    this.#updates.set(assignment, recent.set(call, Date.now()));
    this.notes.set(assignment, note);
    return true;
  }

  /** When a call that waits is to give up, however often it is repeated. */
  deadlineOf(assignment: number, call: string, ms: number): number {
    const known = this.#waits.get(assignment);
    const wait = known?.call === call ? known : { call, until: Date.now() + ms };
    this.#waits.set(assignment, wait);
    return wait.until;
  }

  /** `more` are other records by assignment. */
  keepOnly(ledger: Ledger, ...more: Map<number, unknown>[]): void {
    const ids = new Set(underWay(ledger).map(({ id }) => id));
    for (const map of [this.notes, this.#updates, this.#waits, ...more])
      for (const id of map.keys()) if (!ids.has(id)) map.delete(id);
    const attempts = new Set(liveJobs(ledger).map(({ attempt }) => attempt));
    for (const set of [this.#heard, this.#endedRuns])
      for (const attempt of set.keys()) if (!attempts.has(attempt)) set.delete(attempt);
  }
}
