// Builds dist/. It runs as `prepare`, also without devDependencies, so it may import only dependencies.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { packageRoot } from "../client/cli/package.ts";
import { buildDashboard } from "./dashboard.ts";

const dist = join(packageRoot, "dist");
await rm(dist, { recursive: true, force: true });

// Node does not strip types under node_modules. Splitting keeps what a command imports lazily out of the start.
await build({
  absWorkingDir: packageRoot,
  entryPoints: { main: "client/cli/main.ts", "acp-agent": "sandbox/demo/acp-agent.ts" },
  outdir: join(dist, "cli"),
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node22",
  packages: "external",
  logLevel: "warning",
});

await buildDashboard(join(dist, "web"));
