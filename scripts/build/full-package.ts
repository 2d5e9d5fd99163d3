import manifest from "../../package.json" with { type: "json" };
import { bundle, COMMAND, type Files } from "./bundle.ts";
import { LICENSES_FILE, licensesOf } from "./licenses.ts";

/** The command and the Worker, as the full package runs them: Node does not strip types under node_modules. */
export async function fullPackageFiles(): Promise<Files> {
  // A package is either installed or bundled, never both.
  const external = Object.keys(manifest.dependencies);

  const [command, worker] = await Promise.all([
    bundle({ ...COMMAND, entryPoints: { ...COMMAND.entryPoints, "acp-agent": "sandbox/demo/acp-agent.ts" }, external }),
    bundle({
      entryPoints: ["worker/index.ts", "worker/local.ts"],
      outdir: "dist/worker",
      splitting: true,
      target: "es2024",
      conditions: ["workerd", "worker", "browser"],
      define: { "process.env.NODE_ENV": '"production"' },
      loader: { ".md": "text" },
      external: [...external, "cloudflare:*", "node:*"],
    }),
  ]);

  const licenses = licensesOf([...command.packages, ...worker.packages]);
  return { ...command.files, ...worker.files, [`dist/${LICENSES_FILE}`]: licenses };
}
