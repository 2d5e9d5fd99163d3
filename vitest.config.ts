import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{worker,client,sandbox,test}/**/*.test.ts"],
    globalSetup: ["test/support/setup.ts"],
    testTimeout: 30_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
  },
});
