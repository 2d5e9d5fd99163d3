// Builds dist/. With the argument `web`, only the Worker's static files, which is all that a checkout runs from.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { packageRoot } from "../client/cli/package.ts";
import { buildAssets } from "./build/assets.ts";
import { writeFiles } from "./build/bundle.ts";
import { fullPackageFiles } from "./build/full-package.ts";

const web = join(packageRoot, "dist", "web");
const onlyWeb = process.argv[2] === "web";

await rm(onlyWeb ? web : join(packageRoot, "dist"), { recursive: true, force: true });
await buildAssets(web);
if (!onlyWeb) await writeFiles(packageRoot, await fullPackageFiles());
