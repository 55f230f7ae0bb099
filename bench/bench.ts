// Prints the figures of docs/performance.md. Everything runs on loopback, against the stand-in, with the sandbox on.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { sandboxAvailable } from "../action/sandbox/index.ts";
import { measureCrowd } from "./crowd.ts";
import { sampleLedger, withBoard } from "./board.ts";
import { discussedQuest } from "./discussion.ts";
import { boundOf, randomGraph } from "./graph.ts";
import { initTimes } from "./init.ts";
import { measureIntake } from "./intake.ts";
import { cloneCost, questBeside } from "./ledgers.ts";
import { CLI, median, nodeTime } from "./measure.ts";
import { outputMemory, proxyStreaming } from "./output.ts";
import { largePull, messageWrites, revisionCost, waitingJobs } from "./people.ts";
import { type Measured, measureQuest } from "./quest.ts";
import { checkoutTime, sandboxCost, warmStarts } from "./repositories.ts";
import { runTime } from "./run.ts";
import { chain, type Shape, withSample } from "./sample.ts";
import { serverlessQuest } from "./serverless.ts";
import { validateTime } from "./validate.ts";

const GRAPH_SIZES = [5, 20, 100];
const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string", default: "1" } },
});
const { seed } = values;

if (!(await sandboxAvailable())) {
  console.error("The benchmark measures the worker with its sandbox on, which needs Linux and bubblewrap.");
  process.exit(1);
}

/** Counts are the worst of the runs, and times their median. */
async function measure(shape: Partial<Shape>, latency: number, runs: number): Promise<Measured> {
  const all: Measured[] = [];
  await withSample(shape, async (repository) => {
    while (all.length < runs) all.push(await measureQuest(repository, latency));
  });
  const worst = (key: keyof Measured): number => Math.max(...all.map((run) => run[key]));
  const usual = (key: keyof Measured): number => median(all.map((run) => run[key]));
  return {
    jobs: worst("jobs"),
    requests: worst("requests"),
    writes: worst("writes"),
    ms: usual("ms"),
    startMs: usual("startMs"),
    jobStartMs: usual("jobStartMs"),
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

const SECTIONS: Record<string, () => Promise<void>> = {
  async quest() {
    const one = await measure({}, 100, 3);
    row("Jobs for one task", one.jobs, "", { most: 2 });
    row("API requests for one task", one.requests, "", { most: 70 });
    row("Of those, writes", one.writes, "", { most: 36 });
    row("Wall time for one task, 100 ms added to each API call", one.ms / 1000, " s", { most: 10 });
    const discussed = await discussedQuest();
    row("API requests for one task whose issue has a discussion", discussed.requests, "", { most: 70 });
    row("Of those, writes", discussed.writes, "", { most: 36 });
  },

  async serverless() {
    const one = await serverlessQuest(1, 100);
    row("Jobs for one task in `actions` mode", one.jobs, "", { most: 5 });
    row("API requests for it", one.requests, "");
    row("Its wall time, 100 ms added to each API call", one.ms / 1000, " s");
    const line = await serverlessQuest(20, 0);
    row("Jobs for a chain of 20 tasks in that mode", line.jobs, "", { most: 5 });
    row("API requests for each further task in it", (line.requests - one.requests) / 19, "");
  },

  async size() {
    const small = await measure({}, 0, 5);
    row("Worker start to agent start", small.startMs / bare, " Node starts", { most: 15 });
    const large = await measure({ files: 20_000 }, 0, 1);
    row("The same, in a repository of 20,000 files", large.startMs / bare, " Node starts");
    row("Wall time in that repository, against one of 50 files", large.ms / small.ms, " times");
    const wide = await measure({ changedFiles: 2_000 }, 0, 1);
    row("Wall time for a change of 2,000 files, against one of 2", wide.ms / small.ms, " times");
    row("API requests for that change", wide.requests, "");
  },

  async repositories() {
    const gaps = await warmStarts(100_000);
    row("Next agent's start in a warm job with 100,000 installed files", median(gaps) / 1000, " s", { most: 1 });
    row(`The slowest of those ${gaps.length} starts`, Math.max(...gaps) / 1000, " s", { most: 1 });
    const { ratio, outsideMs, idleMs } = await sandboxCost();
    const seconds = (outsideMs / 1000).toFixed(0);
    row(`\`verify\` in the sandbox, against the same ${seconds} s of tests outside`, ratio, " times", { most: 1.1 });
    row("A `verify` command that does nothing", idleMs / bare, " Node starts");
  },

  async monorepo() {
    await withSample({ files: 100_000 }, async (repository) => {
      const [{ ms, requests }, checkoutMs] = [await measureQuest(repository, 0), await checkoutTime(repository)];
      row("Wall time for one task in a repository of 100,000 files", ms / 1000, " s");
      row("The same, against one `git clone` of it", ms / checkoutMs, " times");
      row("API requests for that quest", requests, "");
    });
  },

  async tasks() {
    const one = await measure({}, 0, 1);
    for (const tasks of GRAPH_SIZES) {
      const each = ({ requests }: Measured): number => (requests - one.requests) / (tasks - 1);
      const line = await measure({ graph: chain(tasks) }, 0, 1);
      row(`Jobs for a chain of ${tasks} tasks`, line.jobs, "", { most: 2 });
      row("API requests for each further task in it", each(line), "", { most: 18 });
      const graph = await measure({ graph: randomGraph(tasks, seed) }, 0, 1);
      row(`The same, in a random graph of ${tasks}`, each(graph), "", { most: 18 });
    }
  },

  async graphs() {
    const taskSeconds = Math.ceil((20 * (await measure({}, 0, 3)).jobStartMs) / 1000);
    for (const tasks of GRAPH_SIZES) {
      const graph = randomGraph(tasks, seed);
      const slots = 4;
      const { ms } = await measure({ graph, slots, taskSeconds }, 0, 1);
      const name = `Time for a random graph of ${tasks} tasks of ${taskSeconds} s on ${slots} slots, against its bound`;
      row(name, ms / 1000 / taskSeconds / boundOf(graph, slots), " times", { most: 1.15 });
    }
  },

  async output() {
    for (const chars of [100, 20_000, 5_000_000]) {
      const name = `A worker's peak memory for 1 GB of agent output, in lines of ${chars} characters`;
      row(name, await outputMemory(1e9, chars), " MiB", { most: 150 });
    }
    const { peakMiB, sentAtFirstByte } = await proxyStreaming(1e9);
    row("The same for a model response of 1 GB, counted at the key proxy", peakMiB, " MiB", { most: 150 });
    row("Share of it that was sent when the agent had its first byte", 100 * sentAtFirstByte, "%", { most: 5 });
  },

  async people() {
    row("API writes for a message between two running jobs", await messageWrites(), "", { most: 2 });
    row("Jobs running while a quest waits for a person", await waitingJobs(), "", { most: 0 });
    const revision = await revisionCost(30);
    row("Revisions for a review of 30 comments", revision.commits, "", { most: 1 });
    row("Jobs for it", revision.jobs, "", { most: 2 });
    row("API requests for it", revision.requests, "");
    const large = await largePull(5_000);
    row("Files that security is shown, of a pull request of 5,000", large.shown, "", { least: 5_000 });
    row("API requests for that review", large.requests, "");
  },

  async intake() {
    const intake = await measureIntake();
    row("Webhook intake, against an empty Probot handler", intake.ratio, " times", { least: 0.7 });
    row("API requests for 10,000 irrelevant events", intake.requests, "", { most: 0 });
  },

  async run() {
    const { firstMs, ms } = await runTime();
    row("`questline run`, from its start to the first agent", firstMs / bare, " Node starts");
    row("The same, to its exit with one task on a branch", ms / bare, " Node starts");
  },

  async board() {
    const ledger = await sampleLedger();
    for (const repositories of [1, 100]) {
      await withBoard(ledger, { quests: 1_000, repositories }, async (stage) => {
        const [cold, warm] = [await stage.board(1), await stage.board(21)];
        const where = repositories > 1 ? `${repositories} repositories` : "one repository";
        row(`The board for 1,000 quests in ${where}, warm`, warm.ms, " ms", { most: 200 });
        row("API requests for it", warm.requests, "", { most: 1 });
        row("The same on a new hub", cold.requests, "");
        row("Time on a new hub", cold.ms / 1000, " s");
        if (repositories > 1)
          row("The board's JavaScript, compressed", (await stage.scriptBytes()) / 1000, " kB", { most: 100 });
      });
    }
    for (const quests of [10, 1_000]) {
      await withBoard(ledger, { quests, repositories: 1 }, async (stage) => {
        const [first, later] = [await stage.command("board", 1), await stage.command("board", 5)];
        row(
          `\`questline board\`, ${quests.toLocaleString("en-US")} quests, first run`,
          first.ms / bare,
          " Node starts",
        );
        row("A later run", later.ms / bare, " Node starts");
        row("API requests for it", later.requests, "");
        row("`questline usage`, a later run", (await stage.command("usage", 5)).ms / bare, " Node starts");
      });
    }
  },

  async ledgers() {
    const [few, many] = [await questBeside(1), await questBeside(10_000)];
    const more = Math.max(0, many.requests - few.requests);
    row("More API requests for a quest beside 10,000 finished ones than beside one", more, "");
    row("Its wall time, against the same", many.ms / few.ms, " times");
    const clone = await cloneCost(10_000);
    row("What their ledgers add to a clone", clone.addedMiB, " MiB");
    row("That clone's size, against the same repository without them", clone.sizeRatio, " times");
    row("Its time", clone.timeRatio, " times");
  },

  async init() {
    const [small, large] = [initTimes(50), initTimes(100_000)];
    row("`questline init` in a repository of 50 files", small.first / bare, " Node starts");
    row("The same, in one of 100,000", large.first / bare, " Node starts");
    row("There again, with nothing to change", large.again / bare, " Node starts");
  },

  async crowd() {
    const { quests, peakMiB, onNewToken, later } = await measureCrowd(100);
    const name = `A hub's peak memory with ${quests.toLocaleString("en")} open quests in 100 repositories`;
    row(name, peakMiB, " MiB", { most: 256 });
    row("Its counted requests while idle, for each repository and token", onNewToken + later, "", { most: 3 });
  },

  async cli() {
    row("`questline validate`, 500 agent files", validateTime(500) / bare, " Node starts", { most: 10 });
    row("`questline --help`", nodeTime(CLI, "--help") / bare, " Node starts");
  },
};

for (const name of positionals.length > 0 ? positionals : Object.keys(SECTIONS)) {
  const section = SECTIONS[name];
  if (!section) throw new Error(`There is no section "${name}". Choose from: ${Object.keys(SECTIONS).join(", ")}.`);
  await section();
}
