import { randomBytes } from "node:crypto";
import type { Credentials } from "./draft.ts";
import { GITHUB } from "./github.ts";

export type Secrets = Record<string, string>;

export function newKey(): string {
  return randomBytes(32).toString("hex");
}

/** What to store in a Worker that holds the secrets named in `held`. */
export function secretsToStore(held: string[], credentials?: Credentials, token?: string): Secrets {
  const forGitHub: Secrets = { ...credentials?.secrets, ...(token && { GITHUB_TOKEN: token }) };
  if (credentials && (credentials.githubUrl !== GITHUB || held.includes("GITHUB_URL"))) {
    forGitHub.GITHUB_URL = credentials.githubUrl;
  }

  // These work only together, so where one is missing, all are stored. Not so where the Worker has been set up the
  // other way in the meantime, with a token in place of an App or the reverse.
  const otherWay = held.includes(credentials?.installUrl ? "GITHUB_TOKEN" : "GITHUB_APP_ID");
  const incomplete = Object.keys(forGitHub).some((name) => !held.includes(name));

  // The encryption key needs no copy: until the Worker has it, nothing is sealed with it.
  return {
    ...(incomplete && !otherWay && forGitHub),
    ...(!held.includes("ENCRYPTION_KEY") && { ENCRYPTION_KEY: newKey() }),
  };
}
