import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Run through `npm run test:repositories`. The stories install from npm's registry, and one builds this project.
export default defineConfig({
  ...base,
  test: {
    ...base.test,
    projects: undefined,
    include: ["test/repositories/*.real.ts"],
    isolate: false,
    maxWorkers: 2,
    testTimeout: 1_200_000,
  },
});
