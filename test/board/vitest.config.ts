import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Run through `npm run test:browser`.
export default defineConfig({
  ...base,
  test: { ...base.test, projects: undefined, include: ["test/board/*.browser.ts"], testTimeout: 600_000 },
});
