// npm runs this after an install in a clone, and before it packs one.
import { existsSync } from "node:fs";

// `pi install` of a git URL leaves out devDependencies. It needs no build, since Pi loads the extension's source.
const canBuild = existsSync(new URL("../node_modules/preact", import.meta.url));

if (canBuild) await import("./build.ts");
else if (process.env.npm_command === "pack") throw new Error("Packing needs the devDependencies. Run `npm ci` first.");
