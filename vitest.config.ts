import { globSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** They import JSON in a way that only a bundler accepts, and name source maps that they do not ship. */
const WORKFLOW_PACKAGES = /@actions\/(workflow-parser|expressions)/;
/** nock takes over the network of its whole process, and a mocked module would stay mocked. */
const NEEDS_OWN_PROCESS = /from "nock"|\bvi\.(mock|doMock)\(/;

const ALL = "test/**/*.test.ts";
const isolated = globSync(ALL, { cwd: import.meta.dirname }).filter((file) =>
  NEEDS_OWN_PROCESS.test(readFileSync(new URL(file, import.meta.url), "utf8")),
);

export default defineConfig({
  plugins: [{ name: "no-source-maps", load: (id) => (WORKFLOW_PACKAGES.test(id) ? readFileSync(id, "utf8") : null) }],
  test: {
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // A story spends much of its time waiting for other processes.
    maxWorkers: 4,
    unstubEnvs: true,
    server: { deps: { inline: [WORKFLOW_PACKAGES] } },
    projects: [
      // Loading the product, compiling GitHub's schemas and making keys costs seconds, so files share their processes.
      { extends: true, test: { name: "shared", include: [ALL], exclude: isolated, isolate: false } },
      { extends: true, test: { name: "isolated", include: isolated } },
    ],
  },
});
