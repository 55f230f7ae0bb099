import { globSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** They import JSON in a way that only a bundler accepts, and name source maps that they do not ship. */
const WORKFLOW_PACKAGES = /@actions\/(workflow-parser|expressions)/;
/** nock takes over the network of its whole process, and a mocked module would stay mocked. */
const NEEDS_OWN_PROCESS = /from "nock"|\bvi\.(mock|doMock)\(/;

/** They start programs all the time, which costs several times more from a process that holds a hub and GitHub's schemas. */
const WORKER_TESTS = /^test\/action\//;
const COMMAND_TESTS = /^test\/(cli\/|board\/command)/;
/** Long stories, which would take `npm test` past five minutes on two cores. */
const FAULT_STORIES = /^test\/stories\/(faults|recovery|ledger|serverless)\./;

const {
  isolated = [],
  worker = [],
  cli = [],
  faults = [],
  shared = [],
} = Object.groupBy(globSync("test/**/*.test.ts", { cwd: import.meta.dirname }), (file) => {
  if (NEEDS_OWN_PROCESS.test(readFileSync(new URL(file, import.meta.url), "utf8"))) return "isolated";
  if (COMMAND_TESTS.test(file)) return "cli";
  if (FAULT_STORIES.test(file)) return "faults";
  return WORKER_TESTS.test(file) ? "worker" : "shared";
});

export default defineConfig({
  plugins: [{ name: "no-source-maps", load: (id) => (WORKFLOW_PACKAGES.test(id) ? readFileSync(id, "utf8") : null) }],
  test: {
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // A story spends much of its time waiting for other processes.
    maxWorkers: 4,
    // Fewer collections, for some memory.
    execArgv: ["--initial-old-space-size=384", "--min-semi-space-size=16"],
    unstubEnvs: true,
    server: { deps: { inline: [WORKFLOW_PACKAGES] } },
    projects: [
      // Loading the product, compiling GitHub's schemas and making keys costs seconds, so files share their processes.
      { extends: true, test: { name: "shared", include: shared, isolate: false } },
      { extends: true, test: { name: "worker", include: worker, isolate: false } },
      { extends: true, test: { name: "cli", include: cli, isolate: false } },
      { extends: true, test: { name: "faults", include: faults, isolate: false } },
      { extends: true, test: { name: "isolated", include: isolated } },
    ],
  },
});
