import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Run through `npm run test:operations`. Each story runs the built command beside whole quests.
export default defineConfig({
  ...base,
  test: {
    ...base.test,
    projects: undefined,
    include: ["test/operations/*.slow.ts"],
    isolate: false,
    testTimeout: 300_000,
  },
});
