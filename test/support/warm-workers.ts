// Lends stories' jobs a process in which the Action has run before. Only one whose job succeeded is used again.
import { type ChildProcess, fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { addAbortListener, EventEmitter } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { ACTION_DIR } from "../../cli/assets.ts";
import type { RunAction } from "../../local/index.ts";
import { COMPILE_CACHE } from "./linked-action.ts";
import type { Order } from "./warm-host.ts";

const KEPT = 6;
const entry = pathToFileURL(join(ACTION_DIR, "index.js")).href;
const idle: Host[] = [];

class Host extends EventEmitter<{ line: [string]; ended: [number | string] }> {
  readonly child: ChildProcess = fork(join(import.meta.dirname, "warm-host.ts"), {
    detached: true,
    execArgv: ["--initial-old-space-size=96", "--no-maglev", "--no-turbofan"],
    env: { NODE_COMPILE_CACHE: COMPILE_CACHE },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });

  constructor() {
    super();
    for (const input of [this.child.stdout!, this.child.stderr!])
      createInterface({ input, crlfDelay: Infinity }).on("line", (line) => this.emit("line", line));
    this.child.on("close", (code, signal) => {
      if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
      this.emit("ended", code ?? signal!);
    });
  }
}

/** Takes Questline's steps, and leaves any other to the runner. */
export const runWarm: RunAction = (launch) => ("INPUT_HUB" in launch.env ? run(launch) : undefined);

async function run({ cwd, env, interrupt, kill, onStart, onLine }: Parameters<RunAction>[0]) {
  const host = idle.pop() ?? new Host();
  const { child } = host;
  const order: Order = { entry, cwd, env, done: randomUUID() };
  const { promise, resolve } = Promise.withResolvers<number | string>();
  host.on("line", (line) => (line === order.done ? resolve("rests") : onLine(line))).on("ended", resolve);
  const listeners = [
    addAbortListener(interrupt, () => child.kill("SIGINT")),
    // Its sandboxes end with it.
    addAbortListener(kill, () => child.kill("SIGKILL")),
  ];
  onStart(child.pid!);
  child.send(order, () => {});
  const outcome = await promise;
  host.removeAllListeners();
  for (const listener of listeners) listener[Symbol.dispose]();
  if (outcome !== "rests") return outcome;
  if (child.killed || idle.length >= KEPT) child.kill("SIGKILL");
  else idle.push(host);
  return 0;
}
