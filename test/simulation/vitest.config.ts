import { defineConfig } from "vitest/config";

// Run through `npm run test:simulation`.
export default defineConfig({
  test: { include: ["test/simulation/*.slow.ts"], testTimeout: 600_000, hookTimeout: 90_000 },
});
