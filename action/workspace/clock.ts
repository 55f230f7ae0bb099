// Every write to a file sets its change time, and no program can set that back. So one moment tells old from new.
import { statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** The two clocks are not read at the same instant. */
const SLACK_MS = 5;

export interface Moment {
  /** A file whose times are the moment's. */
  file: string;
  changedAt: number;
  /** Of the wall clock, against one that cannot be set. */
  offset: number;
}

const offsetNow = (): number => Date.now() - performance.now();

/** Whatever is written once this resolves has a later change time. `file` is the worker's, on the same file system. */
export async function markMoment(file: string): Promise<Moment> {
  const changedAt = touch(file);
  // File times move in ticks.
  while (touch(`${file}.tick`) === changedAt) await sleep(1);
  return { file, changedAt, offset: offsetNow() };
}

/** False once the machine's clock has been set back, after which a new file can look old. */
export function stillHolds({ offset }: Moment): boolean {
  return offsetNow() > offset - SLACK_MS;
}

function touch(file: string): number {
  writeFileSync(file, "tick");
  return statSync(file).ctimeMs;
}
