import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Octokit } from "@octokit/core";
import { RequestError } from "@octokit/request-error";
import { DEFAULT_AGENT, enrol, type Launch, launchWorker, type Serving } from "./launch.ts";

const GITHUB_TIMEOUT_MS = 15_000;

/** Serves repositories on GitHub with one person's token and no App. */
export async function start(launch: Launch): Promise<Serving> {
  const { repo: repos = [], agent: names = [DEFAULT_AGENT], githubUrl, poll } = launch.options;
  const githubToken = await findToken(githubUrl);
  const login = await findLogin(githubUrl, githubToken);

  const webhookSecret = process.env.GITHUB_WEBHOOK_SECRET || launch.state.secrets.webhookSecret;
  const worker = await launchWorker(launch, {
    GITHUB_URL: githubUrl,
    GITHUB_TOKEN: githubToken,
    GITHUB_WEBHOOK_SECRET: webhookSecret,
  });

  const agents = await enrol(worker, launch.state, { login, githubToken }, names);
  for (const repo of repos) await worker.loadRepository(repo);

  const { url } = worker;
  return {
    url,
    agents,
    contract: { url, github: githubUrl, webhookSecret, repos, agents },
    dashboard: launch.options.json ? undefined : await worker.signInLink(githubToken),
    notes: [
      `Serving ${repos.join(", ")} on ${githubUrl} as ${login}, and polling every ${poll} s.`,
      `To hear of changes at once, forward webhooks to ${url}/webhook with the secret ${webhookSecret}`,
    ],
  };
}

async function findToken(githubUrl: string): Promise<string> {
  const given = process.env.GITHUB_TOKEN?.trim();
  if (given) return given;

  const { host } = new URL(githubUrl);
  try {
    const { stdout } = await promisify(execFile)("gh", ["auth", "token", "--hostname", host]);
    return stdout.trim();
  } catch (cause) {
    throw new Error(`No token for ${host}. Set GITHUB_TOKEN, or sign in with \`gh auth login\`.`, { cause });
  }
}

/** Agent tokens are kept by login, so that another GitHub token never inherits them. */
async function findLogin(githubUrl: string, token: string): Promise<string> {
  const baseUrl = githubUrl === "https://github.com" ? "https://api.github.com" : `${githubUrl}/api/v3`;
  const octokit = new Octokit({ baseUrl, auth: token, userAgent: "pullwire-serve" });

  try {
    const { data } = await octokit.request("GET /user", {
      request: { signal: AbortSignal.timeout(GITHUB_TIMEOUT_MS) },
    });
    return data.login;
  } catch (cause) {
    const refused = cause instanceof RequestError && cause.status === 401;
    const reason = cause instanceof Error ? cause.message : cause;
    throw new Error(
      refused
        ? `${githubUrl} refused the token. Set GITHUB_TOKEN to a valid one, or unset it and run \`gh auth login\`.`
        : `Cannot ask ${githubUrl} whose token this is (${reason}). Check the network and --github-url.`,
      { cause },
    );
  }
}
