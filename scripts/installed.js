// Exits with 0 if node_modules holds what the lockfile asks for. Plain JavaScript, because it runs on any Node.
import { existsSync, readFileSync } from "node:fs";

const packagesIn = (lockfile) => JSON.parse(readFileSync(lockfile, "utf8")).packages;

// npm writes this record of what it installed last, so an interrupted install has none.
const record = "node_modules/.package-lock.json";
const installed = existsSync(record) ? packagesIn(record) : {};

const wanted = Object.entries(packagesIn("package-lock.json")).filter(([path, entry]) => path && !entry.optional);
const complete = wanted.every(([path, entry]) => installed[path]?.version === entry.version && existsSync(path));

process.exitCode = complete && existsSync("node_modules/.bin/node") ? 0 : 1;
