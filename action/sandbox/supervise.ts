import { closeSync, openSync } from "node:fs";
import type { Duplex, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { readLines } from "./lines.ts";
import { openStdio } from "./stdio.ts";
import type { BridgeOrder, BridgeReport, Launch, NetworkNews, RunOptions, RunResult } from "./types.ts";

/** How long to go on reading pipes that a process outside the run's group still holds. */
const DRAIN_MS = 500;
const MAX_TIMER_MS = 2 ** 31 - 1;

interface Supervision extends Pick<RunOptions, "stdin" | "timeoutMs" | "onLine" | "onStart" | "onOutput"> {
  launch: Launch;
  order: BridgeOrder;
  dir: string;
  /** Where to find the launcher. */
  hostPath: string | undefined;
  signal: AbortSignal;
}

/** Runs one launch to its end, and leaves none of its processes alive. */
export async function supervise(run: Supervision): Promise<Omit<RunResult, keyof NetworkNews>> {
  const stdio = await openStdio(run.dir, run.stdin ?? "");
  const [program, ...args] = run.launch.argv;
  const filter = run.launch.filter ? [openSync(run.launch.filter, "r")] : [];
  const subprocess = execa(program, args, {
    cwd: run.launch.cwd,
    // The launcher's environment can be read from inside, so the program's own travels over fd 3.
    env: { PATH: run.hostPath },
    extendEnv: false,
    // execa takes any file descriptor, though its types stop at 9.
    stdio: [...stdio.child, "pipe", "pipe", ...filter] as unknown as [9, 9, 9, "pipe", "pipe"],
    detached: true,
    buffer: false,
    reject: false,
  });
  for (const fd of [...stdio.child, ...filter]) if (fd !== "pipe") closeSync(fd);
  const { pid } = subprocess;
  if (pid === undefined) {
    stdio.stdout?.destroy();
    stdio.stderr?.destroy();
    const startError = `Could not start ${program}: ${(await subprocess).originalMessage}`;
    return { exitCode: null, signal: null, timedOut: false, cancelled: false, startError };
  }

  const streams = subprocess.stdio as unknown as [null, Readable, Readable, Duplex, Readable];
  const [stdout, stderr, channel] = [stdio.stdout ?? streams[1], stdio.stderr ?? streams[2], streams[3]];
  const info = text(streams[4]).catch(() => "");
  const ending = Promise.withResolvers<"exited" | "timedOut" | "cancelled" | "failed">();
  const failures: unknown[] = [];
  let report: BridgeReport | undefined;
  let lastError = "";

  function deliver(stream: "stdout" | "stderr", line: string): void {
    if (stream === "stderr") lastError = line;
    try {
      if (failures.length === 0) run.onLine(stream, line);
    } catch (error) {
      failures.push(error);
      ending.resolve("failed");
    }
  }

  const drained = Promise.all([
    readLines(stdout, (line) => deliver("stdout", line)),
    readLines(stderr, (line) => deliver("stderr", line)),
    // Only the bridge holds this channel, so it closes when the run is over, whoever still holds the output pipes.
    readLines(channel, (line) => (report = parseReport(line))).then(() => ending.resolve("exited")),
  ]);
  for (const pipe of [stdout, stderr]) pipe.on("data", () => run.onOutput?.());
  run.onStart?.(pid);
  channel.write(`${JSON.stringify(run.order)}\n`);

  const cancel = (): void => ending.resolve("cancelled");
  const timer = setTimeout(() => ending.resolve("timedOut"), Math.min(run.timeoutMs, MAX_TIMER_MS));
  run.signal.addEventListener("abort", cancel);
  if (run.signal.aborted) cancel();
  const reason = await ending.promise;
  clearTimeout(timer);
  run.signal.removeEventListener("abort", cancel);

  await run.launch.killAll(pid, info);
  // The immediate gives a busy event loop one more turn to read what is already in the pipes.
  const giveUp = setTimeout(() => setImmediate(() => [stdout, stderr].forEach((pipe) => pipe.destroy())), DRAIN_MS);
  await Promise.all([drained, subprocess]);
  clearTimeout(giveUp);
  if (failures.length > 0) throw failures[0];

  const stopped = { timedOut: reason === "timedOut", cancelled: reason === "cancelled" };
  if (reason === "exited" && report) return { ...report, ...stopped };
  if (reason === "exited" && lastError.startsWith("bwrap: ")) {
    return { exitCode: null, signal: null, ...stopped, startError: `The sandbox did not start: ${lastError}` };
  }
  return { exitCode: null, signal: "SIGKILL", ...stopped };
}

/** The bridge shares the sandbox with the program, so its report is untrusted input. */
function parseReport(line: string): BridgeReport | undefined {
  try {
    const { exitCode, signal, startError } = JSON.parse(line) as Record<string, unknown>;
    return {
      exitCode: typeof exitCode === "number" ? exitCode : null,
      signal: typeof signal === "string" ? signal : null,
      ...(typeof startError === "string" && { startError }),
    };
  } catch {
    return undefined;
  }
}

/** Whether there was a process, or with a negative id a process group, to kill. */
export function kill(pid: number): boolean {
  try {
    return process.kill(pid, "SIGKILL");
  } catch {
    return false;
  }
}
