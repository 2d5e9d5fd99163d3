import { Octokit } from "@octokit/core";
import { RequestError } from "@octokit/request-error";
import { messageOf } from "../../local/errors.ts";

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

export async function loginOf(url: string, token: string): Promise<string> {
  try {
    return (await openGitHub(url, token).request("GET /user")).data.login;
  } catch (cause) {
    throw new Error(
      githubSaid(cause, 401)
        ? `${url} refused the token. Set GITHUB_TOKEN to a valid one, or unset it and run \`gh auth login\`.`
        : `Cannot ask ${url} whose token this is (${messageOf(cause)}). Check the network and --github-url.`,
      { cause },
    );
  }
}
