import { readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** They import JSON in a way that only a bundler accepts, and name source maps that they do not ship. */
const WORKFLOW_PACKAGES = /@actions\/(workflow-parser|expressions)/;

export default defineConfig({
  plugins: [{ name: "no-source-maps", load: (id) => (WORKFLOW_PACKAGES.test(id) ? readFileSync(id, "utf8") : null) }],
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // A story spends much of its time waiting for other processes.
    maxWorkers: 3,
    server: { deps: { inline: [WORKFLOW_PACKAGES] } },
  },
});
