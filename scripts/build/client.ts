import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import { packageRoot } from "../../client/cli/package.ts";
import manifest from "../../package.json" with { type: "json" };
import { bundle, COMMAND, type Files, FOR_NODE, filesMatching, isExecutable } from "./bundle.ts";
import { LICENSES_FILE, licensesOf } from "./licenses.ts";

/** What `serve` and `deploy` load when they run. In this package they stop before that. */
const SERVER_MODULES = ["./client/cli/serve/serve.ts", "./client/cli/deploy/deploy.ts"];
const PI_EXTENSION = "dist/pi/index.js";

/** A fixed date, so that the same source gives the same archive. ZIP has none before 1980. */
export const ARCHIVE_TIME = Date.UTC(2000, 0, 2);

/** The package for a teammate: all but `serve` and `deploy`, with no dependencies and no scripts. */
export async function clientFiles(): Promise<Files> {
  const [command, extension] = await Promise.all([
    bundle({ ...COMMAND, external: SERVER_MODULES }),
    bundle({
      ...FOR_NODE,
      entryPoints: ["client/pi/index.ts"],
      outfile: PI_EXTENSION,
      // Pi supplies these.
      external: Object.keys(manifest.peerDependencies),
    }),
  ]);

  return {
    "package.json": JSON.stringify(clientManifest(), null, 2),
    ...command.files,
    ...extension.files,
    "dist/pi/prompt.md": readFileSync(join(packageRoot, "client/pi/review/prompt.md")),
    ...filesMatching("LICENSE", "docs/policy.schema.json", "skills/**"),
    [LICENSES_FILE]: licensesOf([...command.packages, ...extension.packages]),
  };
}

/** It names not even Pi's packages as peers, for which npm would ask the registry. */
function clientManifest(): object {
  const { name, version, description, license, type, bin, engines } = manifest;
  const pi = { ...manifest.pi, extensions: [PI_EXTENSION] };

  return { name, version, description, license, type, bin, engines, pi, clientOnly: true };
}

/** The files in the form that `npm pack` gives them. */
export function npmTarball(files: Files): Uint8Array {
  const entries = Object.entries(files).map(([path, data]) => ({
    name: `package/${path}`,
    data,
    attrs: { mode: isExecutable(data) ? "755" : "644", mtime: ARCHIVE_TIME },
  }));

  return gzipSync(createTar(entries));
}
