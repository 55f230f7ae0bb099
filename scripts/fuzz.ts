// Fuzzes the parsers under a memory cap, for wrong answers and for time that grows faster than the input.
import { parseArgs } from "node:util";
import { Worker } from "node:worker_threads";
import type { News, Order } from "../test/fuzz/growth.ts";
import { PARSERS } from "../test/fuzz/parsers.ts";

const HEAP_MIB = 192;
/** Of processor time for one input, so that a busy machine does not count. */
const HANG_SECONDS = 5;

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string", default: "1" }, runs: { type: "string", default: "150" } },
});
const [seed, runs] = [Number(values.seed), Number(values.runs)];
const known = Object.keys(PARSERS);
const left = new Set(positionals.length > 0 ? positionals : known);
if (positionals.some((name) => !known.includes(name)) || !Number.isInteger(seed) || !(runs > 0)) {
  console.error(`Usage: npm run fuzz -- [--seed N] [--runs N] [PARSER]...\nThe parsers: ${known.join(", ")}`);
  process.exit(2);
}

function fail(parser: string, fault: string): void {
  process.exitCode = 1;
  console.error(`${parser}: ${fault}\n  Again: npm run fuzz -- --seed ${seed} --runs ${runs} ${parser}`);
}

/** Goes through what is left, until one input hangs the thread or fills its heap. */
async function watch(): Promise<void> {
  const workerData: Order = { names: [...left], seed, runs };
  const thread = new Worker(new URL("../test/fuzz/growth.ts", import.meta.url), {
    workerData,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MIB, stackSizeMb: 1 },
  });
  let last = { parser: workerData.names[0]!, reading: "its start", since: undefined as NodeJS.CpuUsage | undefined };
  const giveUp = (why: string): void => {
    if (left.delete(last.parser)) fail(last.parser, `${why}, on ${last.reading}`);
    void thread.terminate();
  };
  thread.on("error", (error) => giveUp(String(error)));
  thread.on("message", (news: News) => {
    if ("reading" in news) last = { ...news, since: process.cpuUsage() };
    else if ("fault" in news) fail(news.parser, news.fault);
    else if (left.delete(news.parser)) console.log(`${news.parser}: ${2 * runs} inputs`);
  });
  const watchdog = setInterval(() => {
    if (last.since && process.cpuUsage(last.since).user > HANG_SECONDS * 1e6) giveUp(`over ${HANG_SECONDS} s`);
  }, 500);
  await new Promise((resolve) => thread.on("exit", resolve));
  clearInterval(watchdog);
}

while (left.size > 0) await watch();
