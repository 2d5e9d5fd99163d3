import { Octokit } from "@octokit/core";
import { RequestError } from "@octokit/request-error";
import { messageOf } from "../../local/errors.ts";
import { findGitHubToken } from "../../local/github-token.ts";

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

export function hasGitHubStatus(error: unknown, status: number): boolean {
  return error instanceof RequestError && error.status === status;
}

/** Each scope that the Worker needs, with those that include it. */
const NEEDED = { repo: ["repo"], "read:org": ["read:org", "write:org", "admin:org"] };

const ADVICE = "Set GITHUB_TOKEN to a classic token with `repo` and `read:org`, or unset it and run `gh auth login`.";

/** The GitHub token for a Worker that has no App, and whose it is. One that could not do the job is refused. */
export async function findWorkerToken(githubUrl: string): Promise<{ token: string; login: string }> {
  const token = await findGitHubToken(githubUrl);
  if (token.startsWith("github_pat_")) throw new Error(`A fine-grained token cannot read check runs. ${ADVICE}`);

  const { data, headers } = await openGitHub(githubUrl, token)
    .request("GET /user")
    .catch((cause: unknown) => {
      const message = hasGitHubStatus(cause, 401)
        ? `${githubUrl} refused the token. ${ADVICE}`
        : `Cannot ask ${githubUrl} whose token this is (${messageOf(cause)}). Check the network and --github-url.`;
      throw new Error(message, { cause });
    });

  const missing = missingScopes(headers["x-oauth-scopes"]);
  if (missing.length > 0) throw new Error(`${data.login}'s token lacks ${missing.join(" and ")}. ${ADVICE}`);

  return { token, login: data.login };
}

/** GitHub sends no header for a token that has permissions in place of scopes. */
function missingScopes(header: string | undefined): string[] {
  if (header === undefined) return [];

  const held = header.split(",").map((scope) => scope.trim());
  return Object.entries(NEEDED).flatMap(([name, enough]) => (enough.some((scope) => held.includes(scope)) ? [] : name));
}
