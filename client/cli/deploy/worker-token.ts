import { messageOf } from "../../local/errors.ts";
import { findGitHubToken } from "../../local/github-token.ts";
import { githubSaid, openGitHub } from "./github.ts";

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
      const message = githubSaid(cause, 401)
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
