import { buildDashboard } from "../dashboard.ts";
import { writeFiles } from "./bundle.ts";
import { claudeMarketplace } from "./claude-plugin.ts";
import { clientFiles, npmTarball } from "./client.ts";

/** Writes the Worker's static files: the dashboard, and what a teammate installs. */
export async function buildAssets(outDir: string): Promise<void> {
  const [client] = await Promise.all([clientFiles(), buildDashboard(outDir)]);

  await writeFiles(outDir, claudeMarketplace(client));
  // scripts/run takes this file as the sign of a finished build.
  await writeFiles(outDir, { "pullwire.tgz": npmTarball(client) });
}
