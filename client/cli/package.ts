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

/** Says so, if this Node is older than the package needs. */
export function oldNodeAdvice(): string | undefined {
  const least = manifest.engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(least, "en", { numeric: true }) >= 0) return undefined;

  return `Pullwire needs Node ${least} or newer, and this is ${process.versions.node}. Install a newer Node.`;
}
