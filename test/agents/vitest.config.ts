import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

// Run through `npm run test:agents`, which installs the CLIs and cuts off the network.
export default defineConfig({
  ...base,
  test: { ...base.test, projects: undefined, include: ["test/agents/*.real.ts"], testTimeout: 180_000 },
});
