import { existsSync } from "node:fs";
import { outputOf } from "./programs.ts";
import { isRecord } from "./shape.ts";

const TIMEOUT_MS = 20_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

interface GitOptions {
  env?: NodeJS.ProcessEnv;
  timeout?: number;
  signal?: AbortSignal;
}

/** What git prints, untrimmed. It takes no lock, so it never gets in the way of the person's own git. */
export function git(directory: string, ...args: string[]): Promise<string> {
  return gitWith({}, directory, ...args);
}

export async function gitWith(given: GitOptions, directory: string, ...args: string[]): Promise<string> {
  if (!existsSync(directory)) throw new Error(`${directory} does not exist.`);

  try {
    const options = { cwd: directory, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES, ...given };
    return await outputOf("git", ["--no-optional-locks", ...args], options);
  } catch (cause) {
    const { code, stderr, message } = isRecord(cause) ? cause : {};
    if (code === "ENOENT") throw new Error("git is not on the PATH. Install it.", { cause });

    const reason = String(stderr || message).trim();
    if (reason.includes("not a git repository")) throw new Error(`${directory} is not in a git checkout.`, { cause });
    throw new Error(`git failed in ${directory}: ${reason}`, { cause });
  }
}

export type GitConfig = Map<string, string>;

/** Every setting in force there. Section and key are in lower case, and the first of a remote's URLs counts. */
export async function readGitConfig(directory: string): Promise<GitConfig> {
  const config: GitConfig = new Map();

  for (const [key, value] of await listGitConfig(directory)) {
    if (!(key.endsWith(".url") && config.has(key))) config.set(key, value);
  }

  return config;
}

export type GitSetting = [key: string, value: string];

/** The settings in the order that git reads them. A key may come several times. */
export async function listGitConfig(directory: string): Promise<GitSetting[]> {
  const entries = (await git(directory, "config", "--list", "--null")).split("\0").filter(Boolean);

  return entries.map((entry) => {
    const [key = "", ...lines] = entry.split("\n");
    return [key, lines.length > 0 ? lines.join("\n") : "true"];
  });
}
