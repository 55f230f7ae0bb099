import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Run through `npm run test:install`, which installs the tools and cuts off the network where it is not needed.
export default defineConfig({
  ...base,
  test: { ...base.test, projects: undefined, include: ["test/install/*.slow.ts"], testTimeout: 900_000 },
});
