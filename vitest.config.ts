import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // GitHub's workflow packages import JSON in a way that only a bundler accepts.
    server: { deps: { inline: [/@actions\/(workflow-parser|expressions)/] } },
  },
});
