// `questline run` from start to exit, with agents that answer at once.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { CLI, median } from "./measure.ts";
import { AGENT_STARTED, withSample } from "./sample.ts";

/** Median milliseconds until the first agent speaks, and until the command has made its branch and ended. */
export function runTime(): Promise<{ firstMs: number; ms: number }> {
  return withSample({}, async (cwd) => {
    const home = await mkdtemp(join(tmpdir(), "questline-bench-"));
    const options = { cwd, env: { PATH: process.env.PATH, HOME: home }, extendEnv: false, input: "", timeout: 300_000 };
    const firsts: number[] = [];
    const wholes: number[] = [];
    try {
      while (wholes.length < 3) {
        const began = performance.now();
        let first = Infinity;
        for await (const line of execa(process.execPath, [CLI, "run", "Write the parts"], options)) {
          if (line.includes(AGENT_STARTED)) first = Math.min(first, performance.now() - began);
        }
        firsts.push(first);
        wholes.push(performance.now() - began);
      }
    } finally {
      await rm(home, { recursive: true, force: true });
    }
    return { firstMs: median(firsts), ms: median(wholes) };
  });
}
