import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import { createInterface } from "node:readline";
import { execa } from "execa";

const TERMINATE_AFTER_MS = 7500;
const KILL_AFTER_MS = 10_000;
/** How long a step's output is still read when something that it left running holds the pipe open. */
const DRAIN_MS = 5000;

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Asks the process to stop, then makes it. */
  interrupt: AbortSignal;
  /** Ends it at once. */
  kill: AbortSignal;
  onStart: (pid: number) => void;
  onLine: (line: string) => void;
}

/** Runs a JavaScript action in place of a new process, and ends as `JobProcesses.run` does. Undefined declines. */
export type RunAction = (launch: Launch) => Promise<number | string> | undefined;

/** A negative id names a process group. Gives false when there is no such target. */
function send(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch {
    return false;
  }
}

async function descendantsOf(pid: number): Promise<number[]> {
  // Where there is no ps, the process group is all that can be found.
  const { stdout } = await execa("ps", ["-A", "-o", "pid=", "-o", "ppid="]).catch(() => ({ stdout: "" }));
  const rows = stdout.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const children = Map.groupBy(rows, ([, parent]) => parent);
  const below = (parent: number): number[] =>
    (children.get(parent) ?? []).flatMap(([child]) => (child ? [child, ...below(child)] : []));
  return below(pid);
}

/** The processes of one job. Each step leads a process group, so that what it leaves behind can be found. */
export class JobProcesses {
  readonly #leftovers = new Set<number>();

  /** Gives the exit code, or the name of the signal that ended the process. */
  async run({
    argv: [command = "", ...args],
    cwd,
    env,
    interrupt,
    kill,
    onStart,
    onLine,
  }: Launch): Promise<number | string> {
    const child = spawn(command, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    await once(child, "spawn");
    const pid = child.pid as number;
    this.#leftovers.add(-pid);
    onStart(pid);
    for (const input of [child.stdout, child.stderr])
      createInterface({ input, crlfDelay: Infinity }).on("line", onLine);

    const timers: NodeJS.Timeout[] = [];
    // Descendants that left the group can be traced only while their parents live.
    const trace = async (): Promise<void> => {
      if (child.exitCode !== null || child.signalCode !== null) return;
      for (const descendant of await descendantsOf(pid)) this.#leftovers.add(descendant);
    };
    const killTree = (): void => void trace().then(() => this.killAll());
    const listeners = [
      addAbortListener(kill, killTree),
      addAbortListener(interrupt, () => {
        void trace().then(() => child.kill("SIGINT"));
        timers.push(
          setTimeout(() => child.kill("SIGTERM"), TERMINATE_AFTER_MS),
          setTimeout(killTree, KILL_AFTER_MS),
        );
      }),
    ];
    child.on("exit", () => {
      if (interrupt.aborted) send(-pid, "SIGKILL");
      timers.push(setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), DRAIN_MS));
    });
    const [code, signal] = (await once(child, "close")) as [number | null, string];
    for (const timer of timers) clearTimeout(timer);
    for (const listener of listeners) listener[Symbol.dispose]();
    // An id that is free again may come to mean someone else's process.
    for (const id of this.#leftovers) if (!send(id, 0)) this.#leftovers.delete(id);
    return code ?? signal;
  }

  killAll(): void {
    for (const id of this.#leftovers) send(id, "SIGKILL");
    this.#leftovers.clear();
  }
}
