import { globSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These pack, install and deploy the package, start outside programs, or wait in real time, which takes minutes. */
const INSTALL = [
  "test/deploy/package.test.ts",
  "test/deploy/client-package.test.ts",
  "test/deploy/deploy.test.ts",
  "test/deploy/smoke-failures.test.ts",
  "test/deploy/upgrade.test.ts",
  "test/plugins/real-hosts.test.ts",
  "test/monitor/long-wait.test.ts",
  "test/runner/real-agents.test.ts",
  "test/runner/workflow.test.ts",
];

const ALL = "{worker,client,sandbox,test}/**/*.test.ts";

/** Loading modules anew for each file takes a fifth of the run, so it is done only for files that change them. */
const ISOLATED = globSync(ALL, { cwd: import.meta.dirname }).filter(
  (file) =>
    file.startsWith("sandbox/") || /\bvi\.(mock|stub|spyOn)/.test(readFileSync(new URL(file, import.meta.url), "utf8")),
);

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
      { extends: true, test: { name: "product", include: [ALL], exclude: [...ISOLATED, ...INSTALL], isolate: false } },
      { extends: true, test: { name: "isolated", include: ISOLATED, exclude: INSTALL } },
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
