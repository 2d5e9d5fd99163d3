import { Octokit } from "@octokit/core";
import { RequestError } from "@octokit/request-error";

export const GITHUB = "https://github.com";

const TIMEOUT_MS = 30_000;

/** A client for the GitHub whose web address is `url`. */
export function openGitHub(url: string, token?: string): Octokit {
  const { host, origin } = new URL(url);
  const baseUrl = host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `${origin}/api/v3`;
  const github = new Octokit({ baseUrl, auth: token, userAgent: "pullwire-cli" });

  github.hook.before("request", (options) => {
    options.request = { ...options.request, signal: AbortSignal.timeout(TIMEOUT_MS) };
  });
  return github;
}

export function githubSaid(error: unknown, status: number): boolean {
  return error instanceof RequestError && error.status === status;
}
