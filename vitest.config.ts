import { globSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const ALL = "{worker,client,sandbox,test}/**/*.test.ts";

function filesWith(pattern: RegExp): string[] {
  const files = globSync(ALL, { cwd: import.meta.dirname });

  return files.filter((file) => pattern.test(readFileSync(new URL(file, import.meta.url), "utf8")));
}

/** These install or deploy the package, start a browser or other programs, fill a limit, or wait in real time. */
const SLOW = [
  "test/{client,deploy,pi,plugins,runner,simulation}/**/*.test.ts",
  "test/dashboard/demo.test.ts",
  "test/github/{fan-out,pacing}.test.ts",
  "test/merge/stack-landing.test.ts",
  "test/monitor/long-wait.test.ts",
  "test/routes/{body-limits,conformance}.test.ts",
  "test/upgrades/standing-order.test.ts",
  ...filesWith(/\b(launchBrowser|noBrowser)\b/),
];

/** Loading modules anew for each file takes a fifth of the run, so it is done only for files that change them. */
const ISOLATED = ["sandbox/**/*.test.ts", ...filesWith(/\bvi\.(mock|stub|spyOn)/)];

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
      { extends: true, test: { name: "product", include: [ALL], exclude: [...ISOLATED, ...SLOW], isolate: false } },
      { extends: true, test: { name: "isolated", include: ISOLATED, exclude: SLOW } },
      { extends: true, test: { name: "slow", include: SLOW } },
    ],
    // Most tests spend much of their time waiting for another process.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    globalSetup: ["test/support/setup.ts"],
    // These only end a hang. A busy machine makes a test up to ten times slower.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});
