import { readFileSync } from "node:fs";
import { join } from "node:path";

interface Manifest {
  version: string;
  description: string;
  engines: { node: string };
  /** Set in the package that a server gives out, which lacks `serve` and `deploy`. */
  clientOnly?: boolean;
}

/** Holds for the source in client/cli and for the bundles in dist/cli and dist/pi, which lie equally deep. */
export const packageRoot: string = join(import.meta.dirname, "..", "..");

export const isSource: boolean = import.meta.filename.endsWith(".ts");

export const manifest: Manifest = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
