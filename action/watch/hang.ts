import { lstatSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { firstOf } from "../../agents/prompt/blocks.ts";
import { oneLine } from "../../core/text.ts";
import { type Process, processTree, TICK_MS } from "../sandbox/process-tree.ts";
import { pace } from "../workspace/pace.ts";

const SAMPLE_MS = { least: 50, most: 30_000 };
/** Of one core. An idle CLI's timers and spinner stay below it. */
const BUSY_SHARE = 0.02;
const LISTED_PROCESSES = 40;
const STATES: Record<string, string> = { S: "sleeping", D: "waiting for I/O", T: "stopped", Z: "zombie" };

export interface Watched {
  pid: number;
  tree: string;
  timeoutMs: number;
  lastOutputAt: () => number;
  /** Whether a tool call or a model request is in flight. */
  isWaiting: () => boolean;
  /** When the last of those began or ended. */
  lastCallAt: () => number;
}

/** Resolves to the evidence once a run has shown no sign of life for `timeoutMs`. Rejects when `signal` is aborted. */
export async function awaitHang(watched: Watched, signal: AbortSignal): Promise<string> {
  const { pid, timeoutMs, lastOutputAt, isWaiting, lastCallAt } = watched;
  const sampleMs = Math.min(SAMPLE_MS.most, Math.max(SAMPLE_MS.least, timeoutMs / 10));
  let [busyAt, changedAt, cpuMs, quietCpuMs] = [Date.now(), Date.now(), 0, 0];
  const isQuiet = (): boolean =>
    !isWaiting() && Date.now() - Math.max(busyAt, changedAt, lastOutputAt(), lastCallAt()) >= timeoutMs;

  for (;;) {
    await sleep(sampleMs, undefined, { signal });
    const processes = processTree(pid);
    const before = cpuMs;
    cpuMs = processes.reduce((sum, each) => sum + each.cpuMs, 0);
    // The sum falls when a process that did work leaves the tree.
    const usedMs = Math.abs(cpuMs - before);
    if (usedMs > Math.max(TICK_MS, BUSY_SHARE * sampleMs)) [busyAt, quietCpuMs] = [Date.now(), 0];
    else quietCpuMs += usedMs;
    // One that is ready to run may only be starved of CPU. With none in sight, nothing is known.
    if (!isQuiet() || processes.length === 0 || processes.some(({ state }) => state === "R")) continue;
    // The costly check comes last, so a working agent never pays for it.
    changedAt = Math.max(changedAt, await lastChange(watched.tree, signal));
    if (!isQuiet()) continue;
    return [
      `The agent hung: no output for ${since(lastOutputAt())}, no file change for ${since(changedAt)}, and ${quietCpuMs} ms of CPU in ${since(busyAt)}.`,
      "No tool call or model request was in flight. If such silence is normal here, raise `hang_timeout` in .github/questline.yml.",
      "Its processes, which were then stopped:",
      firstOf(processes.map(describe), LISTED_PROCESSES),
    ].join("\n");
  }
}

function since(time: number): string {
  const seconds = (Date.now() - time) / 1000;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`;
}

function describe({ pid, depth, name, state, cpuMs }: Process): string {
  const indent = "  ".repeat(Math.min(depth, 20));
  return `${indent}${oneLine(name)} (pid ${pid}): ${STATES[state] ?? state}, ${cpuMs} ms of CPU`;
}

/** Ignored files count too, since a build writes there. Unlike an mtime, a ctime cannot be set to the future. */
async function lastChange(root: string, signal: AbortSignal): Promise<number> {
  let latest = 0;
  const queue = [Buffer.from(`${root}/.`)];
  for (let path = queue.pop(); path && !signal.aborted; path = queue.pop()) {
    try {
      const found = lstatSync(path);
      latest = Math.max(latest, found.ctimeMs);
      const names = found.isDirectory() ? readdirSync(path, "buffer") : [];
      for (const name of names) queue.push(Buffer.concat([path, Buffer.from("/"), name]));
    } catch {
      // A deletion shows in its folder's time.
    }
    await pace();
  }
  signal.throwIfAborted();
  return latest;
}
