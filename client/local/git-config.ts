import { git } from "./git.ts";

export type GitConfig = Map<string, string>;

/** Every setting in force there. Section and key are in lower case, and the first of a remote's URLs counts. */
export async function readGitConfig(directory: string): Promise<GitConfig> {
  const config: GitConfig = new Map();

  for (const entry of (await git(directory, "config", "--list", "--null")).split("\0")) {
    const [key = "", value = ""] = entry.split("\n");
    if (!(key.endsWith(".url") && config.has(key))) config.set(key, value);
  }

  return config;
}
