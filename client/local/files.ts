import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

/** Texts by their path in a folder. */
export type Files = Record<string, string>;

/** Makes it if it is missing, for its owner alone, and gives its real path. */
export function privateFolder(...parts: string[]): string {
  const path = join(...parts);

  mkdirSync(path, { recursive: true, mode: 0o700 });
  return realpathSync(path);
}

export function readIfThere(...parts: string[]): string | undefined {
  const path = join(...parts);
  return existsSync(path) && statSync(path).isFile() ? readFileSync(path, "utf8") : undefined;
}

export function writeFiles(root: string, files: Files, mode?: number): void {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text, { mode });
  }
}

/** Removes those in `folder` that have not changed for so many days. */
export function removeOld(kind: "files" | "folders", folder: string, days: number): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const path = join(folder, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    const isOld = stats && stats.mtimeMs < Date.now() - days * 24 * 3600_000;
    if (isOld && stats.isDirectory() === (kind === "folders")) rmSync(path, { recursive: true, force: true });
  }
}
