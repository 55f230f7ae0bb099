// The thread that scripts/fuzz.ts watches. It names each input before reading it, since it may never come back.
import { parentPort, workerData } from "node:worker_threads";
import * as fc from "fast-check";
import { checkAnswers, type Parser, PARSERS } from "./parsers.ts";
import type { Shape } from "./shapes.ts";

export interface Order {
  names: string[];
  seed: number;
  runs: number;
}

export type News = { parser: string } & ({ reading: string } | { fault: string } | { done: true });

/** Four times the input takes four times as long if the parser is linear, and sixteen if it is quadratic. */
const STEP = 4;
const WORST_RATIO = 9;
/** Below this, collections and compilation are most of what is measured. */
const NOISE_MS = 250;
/** An input that is read this fast at a small size is not tried at a larger one. A quadratic scan takes ten times that. */
const PROBE = { size: 8_192, ms: 4 };

const tell = (news: News): void => parentPort!.postMessage(news);

async function cpuTime({ read }: Parser, text: string): Promise<number> {
  const before = process.threadCpuUsage();
  await read(text);
  const { user, system } = process.threadCpuUsage(before);
  return (user + system) / 1000;
}

/** `climbs` counts down the inputs that may still be taken to the limit while they look linear. */
async function growthOf(parser: Parser, shape: Shape, climbs: { left: number }): Promise<string | undefined> {
  let size = Math.min(PROBE.size, parser.most / STEP);
  let before = await cpuTime(parser, shape(size));
  const goesAllTheWay = climbs.left-- > 0;
  if (before < PROBE.ms && !goesAllTheWay) return undefined;
  for (; size * STEP <= parser.most; size *= STEP) {
    const larger = shape(size * STEP);
    let after = await cpuTime(parser, larger);
    const isSuspect = (): boolean => after > WORST_RATIO * before;
    if (isSuspect() && after > NOISE_MS) {
      before = Math.max(before, await cpuTime(parser, shape(size)));
      after = Math.min(after, await cpuTime(parser, larger));
      if (isSuspect() && after > NOISE_MS)
        return `${before.toFixed(0)} ms for ${size} characters, and ${after.toFixed(0)} ms for ${size * STEP}`;
    }
    if (!isSuspect() && !goesAllTheWay) return undefined;
    before = after;
  }
  return undefined;
}

const { names, seed, runs } = workerData as Order;
for (const name of names) {
  const parser = PARSERS[name]!;
  const watched: Parser = {
    ...parser,
    read(text) {
      const shown = text.length > 200 ? `${text.slice(0, 120)}…${text.slice(-60)}` : text;
      tell({ parser: name, reading: `${JSON.stringify(shown)} (${text.length} characters)` });
      return parser.read(text);
    },
  };
  const report = (error: Error): void =>
    tell({ parser: name, fault: [error.message, error.cause].filter(Boolean).join("\n") });
  await checkAnswers(watched, seed, runs).catch(report);
  const climbs = { left: runs / 50 };
  let faults = 0;
  for (const shape of await fc.sample(parser.inputs, { seed, numRuns: runs })) {
    const fault = await growthOf(watched, shape, climbs).catch(String);
    if (fault) tell({ parser: name, fault: `${fault}, on inputs like ${JSON.stringify(shape(12))}` });
    if (fault && ++faults === 3) break;
  }
  tell({ parser: name, done: true });
}
