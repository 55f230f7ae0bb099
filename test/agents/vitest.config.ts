import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

const CONTRACT = "test/agents/contract.real.ts";
const common = { ...base.test, projects: undefined, testTimeout: 180_000 };

// Run through `npm run test:agents`, which installs the CLIs and cuts off the network.
export default defineConfig({
  test: {
    projects: [
      { ...base, test: { ...common, name: "contract", include: [CONTRACT], sequence: { groupOrder: 1 } } },
      {
        ...base,
        test: {
          ...common,
          name: "clis",
          include: ["test/agents/*.real.ts"],
          exclude: [CONTRACT],
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
