import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { packageRoot } from "../client/cli/package.ts";

/** Builds the dashboard's static files, if the checkout has a dashboard. */
export async function buildDashboard(outDir: string): Promise<void> {
  const builder = join(packageRoot, "client/web/build.ts");
  if (!existsSync(builder)) return;

  const { buildWeb }: { buildWeb(outDir: string): Promise<void> } = await import(pathToFileURL(builder).href);
  await buildWeb(outDir);
}
