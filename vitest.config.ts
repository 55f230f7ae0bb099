import { defineConfig } from "vitest/config";

export default defineConfig({
  // GitHub's workflow packages name source maps that they do not ship.
  logLevel: "error",
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // A story spends much of its time waiting for other processes.
    maxWorkers: 3,
    // GitHub's workflow packages import JSON in a way that only a bundler accepts.
    server: { deps: { inline: [/@actions\/(workflow-parser|expressions)/] } },
  },
});
