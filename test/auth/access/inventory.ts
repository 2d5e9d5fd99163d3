import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { z } from "zod";
import { packageRoot } from "../../../client/cli/package.ts";

const PROGRAM = `
  import { app } from "./worker/routes/app.ts";
  import { tools } from "./worker/features.ts";

  export default {
    fetch: () => Response.json({
      routes: app.routes.filter(({ path }) => !path.endsWith("*")).map(({ method, path }) => method + " " + path),
      tools: tools.flatMap(({ name, input }) => input.shape.action?.options.map((action) => name + " " + action) ?? name),
    }),
  };`;

const answer = z.object({ routes: z.array(z.string()), tools: z.array(z.string()) });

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
    script: outputFiles.map(({ text }) => text).join(""),
    compatibilityDate: "2026-12-01",
    compatibilityFlags: ["global_fetch_strictly_public"],
  };
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({ cf: false, telemetry: { enabled: false }, workers: [worker] }),
  );
  try {
    const response = await miniflare.dispatchFetch("http://localhost/");
    const { routes, tools } = answer.parse(await response.json());
    return { routes: [...new Set(routes)], tools };
  } finally {
    await miniflare.dispose();
  }
}
