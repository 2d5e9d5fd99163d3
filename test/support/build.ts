import { existsSync } from "node:fs";
import { mkdtemp, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buildWorker, type WorkerBuild } from "../../client/cli/serve/build.ts";
import { buildAssets } from "../../scripts/build/assets.ts";

/** The Worker with a movable clock, built once for a vitest run. Outside one, it is built in `fallback`. */
export async function testBuild(fallback: string): Promise<WorkerBuild> {
  const directory = process.env.PULLWIRE_TEST_BUILD ?? fallback;
  const shared = join(directory, "worker.json");
  if (existsSync(shared)) return JSON.parse(await readFile(shared, "utf8"));

  // Two files can get here at once, so each builds in a folder of its own.
  const own = await mkdtemp(join(directory, "build-"));
  await buildAssets(join(own, "web"));
  const build = await buildWorker("test/support/worker/index.ts", join(own, "web"));

  await writeFile(join(own, "worker.json"), JSON.stringify(build));
  await rename(join(own, "worker.json"), shared);
  return build;
}
