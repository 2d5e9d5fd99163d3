import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

/** Gives the run's test files one place for the Worker's build. The first file that needs it fills it. */
export default function setup(project: TestProject): () => void {
  const directory = mkdtempSync(join(tmpdir(), "pullwire-build-"));
  const remove = (): void => rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  process.env.PULLWIRE_TEST_BUILD = directory;
  // Two thirds of a start from source go to stripping types and compiling. This cache outlives the run, since the
  // tests' own processes write to it as they exit, which can be after the folder above is removed.
  process.env.NODE_COMPILE_CACHE = join(project.config.root, "node_modules/.cache/compiled");

  project.onTestsRerun(() => {
    remove();
    mkdirSync(directory);
  });
  return remove;
}
