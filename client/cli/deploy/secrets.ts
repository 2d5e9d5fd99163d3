import { randomBytes } from "node:crypto";
import type { Credentials } from "./draft.ts";
import { GITHUB } from "./github.ts";

type Secrets = Record<string, string>;

export function newKey(): string {
  return randomBytes(32).toString("hex");
}

/** What to store in a Worker that holds the secrets named in `held`. */
export function secretsToStore(held: string[], credentials?: Credentials, token?: string): Secrets {
  const forGitHub: Secrets = { ...credentials?.secrets, ...(token && { GITHUB_TOKEN: token }) };
  if (credentials && (credentials.githubUrl !== GITHUB || held.includes("GITHUB_URL"))) {
    forGitHub.GITHUB_URL = credentials.githubUrl;
  }

  // These work only together, so where one is missing, all are stored.
  const incomplete = Object.keys(forGitHub).some((name) => !held.includes(name));

  // The encryption key needs no copy: until the Worker has it, nothing is sealed with it.
  return { ...(incomplete && forGitHub), ...(!held.includes("ENCRYPTION_KEY") && { ENCRYPTION_KEY: newKey() }) };
}
