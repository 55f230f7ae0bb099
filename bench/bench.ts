// Prints the figures of docs/performance.md. Everything runs on loopback, against the stand-in, with the sandbox on.
import { rm } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { sandboxAvailable } from "../action/sandbox/index.ts";
import { measureIntake } from "./intake.ts";
import { CLI, median, nodeTime } from "./measure.ts";
import { type Measured, measureQuest } from "./quest.ts";
import { sampleRepository, type Shape } from "./sample.ts";
import { validateTime } from "./validate.ts";

if (!(await sandboxAvailable())) {
  console.error("The benchmark measures the worker with its sandbox on, which needs Linux and bubblewrap.");
  process.exit(1);
}

/** Counts are the worst of the runs, and times their median. */
async function measure(shape: Partial<Shape>, latency: number, runs: number): Promise<Measured> {
  const repository = await sampleRepository({ tasks: 1, files: 50, changedFiles: 2, ...shape });
  const all: Measured[] = [];
  try {
    while (all.length < runs) all.push(await measureQuest(repository, latency));
  } finally {
    await rm(repository, { recursive: true, force: true });
  }
  const worst = (key: keyof Measured): number => Math.max(...all.map((run) => run[key]));
  const usual = (key: keyof Measured): number => median(all.map((run) => run[key]));
  return {
    jobs: worst("jobs"),
    requests: worst("requests"),
    writes: worst("writes"),
    ms: usual("ms"),
    startMs: usual("startMs"),
  };
}

function row(name: string, value: number, unit: string, target?: { most?: number; least?: number }): void {
  const shown = Number.isInteger(value) ? String(value) : value.toFixed(value < 3 ? 2 : 1);
  const isMet = value <= (target?.most ?? Infinity) && value >= (target?.least ?? 0);
  const verdict = target
    ? `${target.least ? `at least ${target.least}` : `at most ${target.most}`}: ${isMet ? "met" : "MISSED"}`
    : "";
  console.log(`| ${name} | ${shown}${unit} | ${verdict} |`);
}

const bare = nodeTime("-e", "");
console.log(
  `Node ${process.version}, ${availableParallelism()} cores; a bare Node start takes ${bare.toFixed(0)} ms.\n`,
);
console.log("| Measure | Result | Target |\n|-|-|-|");

const one = await measure({}, 100, 3);
const chain = await measure({ tasks: 6 }, 100, 1);
row("Jobs for one task", one.jobs, "", { most: 2 });
row("Jobs for a chain of 6 tasks", chain.jobs, "", { most: 2 });
row("API requests for one task", one.requests, "", { most: 70 });
row("Of those, writes", one.writes, "", { most: 36 });
row("API requests for each further task", (chain.requests - one.requests) / 5, "", { most: 18 });
row("Wall time for one task, 100 ms added to each API call", one.ms / 1000, " s", { most: 10 });

const small = await measure({}, 0, 5);
row("Worker start to agent start", small.startMs / bare, " Node starts", { most: 15 });
const large = await measure({ files: 20_000 }, 0, 1);
row("The same, in a repository of 20,000 files", large.startMs / bare, " Node starts");
row("Wall time in that repository, against one of 50 files", large.ms / small.ms, " times");
const wide = await measure({ changedFiles: 2_000 }, 0, 1);
row("Wall time for a change of 2,000 files, against one of 2", wide.ms / small.ms, " times");
row("API requests for that change", wide.requests, "");

const intake = await measureIntake();
row("Webhook intake, against an empty Probot handler", intake.ratio, " times", { least: 0.7 });
row("API requests for 10,000 irrelevant events", intake.requests, "", { most: 0 });
row("`questline validate`, 500 agent files", validateTime(500) / bare, " Node starts", { most: 10 });
row("`questline --help`", nodeTime(CLI, "--help") / bare, " Node starts");
