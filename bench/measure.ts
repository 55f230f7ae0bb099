import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const CLI = join(import.meta.dirname, "../dist/cli/questline.js");

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** The median time of a whole Node process, in milliseconds. */
export function nodeTime(...args: string[]): number {
  const times = Array.from({ length: 21 }, () => {
    const began = performance.now();
    spawnSync(process.execPath, args, { env: {} });
    return performance.now() - began;
  });
  return median(times);
}

/** A running process's peak resident size, in MiB. */
export function peakOf(pid: number | undefined): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}
