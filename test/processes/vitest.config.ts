import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Run through `npm run test:kills` and `npm run test:limits`.
export default defineConfig({
  ...base,
  test: { ...base.test, projects: undefined, include: ["test/processes/*.real.ts"], testTimeout: 600_000 },
});
