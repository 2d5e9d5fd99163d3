import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These pack, install and deploy the package, which takes minutes. */
const INSTALL = ["test/package.test.ts", "test/deploy.test.ts"];

export default defineConfig({
  // The Worker imports Markdown as text, by a rule in wrangler.toml.
  plugins: [
    {
      name: "markdown",
      transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : undefined),
    },
  ],
  test: {
    projects: [
      {
        extends: true,
        test: { name: "product", include: ["{worker,client,sandbox,test}/**/*.test.ts"], exclude: INSTALL },
      },
      { extends: true, test: { name: "install", include: INSTALL } },
    ],
    // Most tests spend much of their time waiting for another process.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    globalSetup: ["test/support/setup.ts"],
    testTimeout: 30_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
  },
});
