import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Timing } from "../../app/timing.ts";
import type { Story } from "../support/story.ts";

export const HUB_HEAP_MIB = 256;

/** Puts a hub in a process of its own, with a cap on its heap, in place of the story's. */
export async function hubProcess(it: Story, timing: Partial<Timing> = {}) {
  await it.hub.close();
  const options = { ...it.hubOptions, log: undefined, timing: { ...it.hubOptions.timing, ...timing } };
  let child: ChildProcess;
  const start = async () => {
    child = fork(join(import.meta.dirname, "hub-main.ts"), { execArgv: [`--max-old-space-size=${HUB_HEAP_MIB}`] });
    await once(child, "message");
    child.send(options);
    await once(child, "message");
  };
  let starting = start();
  onTestFinished(() => starting.then(() => void child.kill("SIGKILL")));
  await starting;

  return {
    isAlive: () => child.exitCode === null && child.signalCode === null,
    /** The signal is sent at once. Resolves when the next hub listens. */
    kill() {
      child.kill("SIGKILL");
      return (starting = once(child, "exit").then(start));
    },
  };
}
