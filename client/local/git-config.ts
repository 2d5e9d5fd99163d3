import { statSync } from "node:fs";
import { resolve } from "node:path";
import { git } from "./git.ts";

export type GitConfig = Map<string, string>;

/** Only the checkout's own file is watched, so this is how long a change to ~/.gitconfig can go unseen. */
const KEEP_MS = 5 * 60_000;

let latest: { directory: string; file: string; stamp: string; expires: number; config: GitConfig } | undefined;

/** Every setting in force there. Section and key are in lower case, and the first of a remote's URLs counts. */
export async function readGitConfig(directory: string): Promise<GitConfig> {
  const config: GitConfig = new Map();

  for (const entry of (await git(directory, "config", "--list", "--null")).split("\0")) {
    const [key = "", value = ""] = entry.split("\n");
    if (!(key.endsWith(".url") && config.has(key))) config.set(key, value);
  }

  return config;
}

/** The same, read again only when it may have changed: starting git takes longer than most calls to the server. */
export async function recentGitConfig(directory: string): Promise<GitConfig> {
  if (
    latest?.directory === directory &&
    latest.expires > Date.now() &&
    latest.stamp === stamp(directory, latest.file)
  ) {
    return latest.config;
  }

  const file = resolve(directory, (await git(directory, "rev-parse", "--git-path", "config")).trimEnd());
  const before = stamp(directory, file);
  const config = await readGitConfig(directory);

  latest = { directory, file, stamp: before, expires: Date.now() + KEEP_MS, config };
  return config;
}

/** The directory counts too, since another repository's worktree can take its place. */
function stamp(...paths: string[]): string {
  const stats = paths.map((path) => statSync(path, { throwIfNoEntry: false }));
  return stats.map((stat) => `${stat?.ino}:${stat?.ctimeMs}:${stat?.size}`).join();
}
