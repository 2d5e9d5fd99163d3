import { extname, join } from "node:path";
import { build, type Loader } from "esbuild";
import type { SourcelessWorkerOptions } from "wrangler";
import { packageRoot } from "../package.ts";

/** All that workerd needs but the secrets. It is plain data, so one build can serve many processes. */
export interface WorkerBuild {
  script: string;
  options: SourcelessWorkerOptions;
}

/** Bundles a Worker entry, and takes its objects, namespaces, assets and flags from wrangler.toml. */
export async function buildWorker(entry = "worker/local.ts", assetsDirectory?: string): Promise<WorkerBuild> {
  const wrangler = await import("wrangler");
  const config = wrangler.unstable_readConfig({ config: join(packageRoot, "wrangler.toml") });
  const overrides = config.assets && assetsDirectory ? { assets: { directory: assetsDirectory } } : {};
  const { workerOptions, define } = wrangler.unstable_getMiniflareWorkerOptions(config, undefined, { overrides });

  const textGlobs = config.rules.filter((rule) => rule.type === "Text").flatMap((rule) => rule.globs);
  const { outputFiles } = await build({
    absWorkingDir: packageRoot,
    entryPoints: [entry],
    bundle: true,
    write: false,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    loader: Object.fromEntries(textGlobs.map((glob): [string, Loader] => [extname(glob), "text"])),
    define,
    logLevel: "silent",
  });

  // Wrangler mixes .dev.vars into the bindings. Only wrangler.toml and the launcher may configure this Worker.
  const { modulesRules: _rules, ...options } = workerOptions;
  return {
    script: outputFiles.map((file) => file.text).join(""),
    options: { ...options, name: config.name, bindings: config.vars },
  };
}
