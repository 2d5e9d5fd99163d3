import { defineConfig } from "vitest/config";

export default defineConfig({
  // The Worker imports Markdown as text, by a rule in wrangler.toml.
  plugins: [
    {
      name: "markdown",
      transform: (text, id) => (id.endsWith(".md") ? `export default ${JSON.stringify(text)}` : undefined),
    },
  ],
  test: {
    include: ["{worker,client,sandbox,test}/**/*.test.ts"],
    globalSetup: ["test/support/setup.ts"],
    testTimeout: 30_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000, interval: 25 } },
  },
});
