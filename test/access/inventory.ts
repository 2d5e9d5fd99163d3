import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { packageRoot } from "../../client/cli/package.ts";

const PROGRAM = `
  import { app } from "./worker/routes/app.ts";
  import { tools } from "./worker/tools/index.ts";

  export default {
    fetch: () => Response.json({
      routes: app.routes.filter(({ path }) => !path.endsWith("*")).map(({ method, path }) => method + " " + path),
      tools: tools.flatMap(({ name, input }) => input.shape.action?.options.map((action) => name + " " + action) ?? name),
    }),
  };`;

/** Every route, tool and action, from the definitions themselves. They load only in workerd. */
export async function inventory(): Promise<{ routes: string[]; tools: string[] }> {
  const { outputFiles } = await build({
    stdin: { contents: PROGRAM, resolveDir: packageRoot },
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    loader: { ".md": "text" },
  });

  const worker = {
    modules: true,
    script: outputFiles[0].text,
    compatibilityDate: "2026-12-01",
    compatibilityFlags: ["global_fetch_strictly_public"],
  };
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({ cf: false, telemetry: { enabled: false }, workers: [worker] }),
  );
  try {
    const { routes, tools } = await (await miniflare.dispatchFetch("http://localhost/")).json();
    return { routes: [...new Set<string>(routes)], tools };
  } finally {
    await miniflare.dispose();
  }
}
