import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Holds for the source in client/cli and for the bundle in dist/cli, which lie equally deep. */
export const packageRoot: string = join(import.meta.dirname, "..", "..");

export const manifest: { version: string; description: string; engines: { node: string } } = JSON.parse(
  readFileSync(join(packageRoot, "package.json"), "utf8"),
);
