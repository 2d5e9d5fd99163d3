import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** `GITHUB_TOKEN`, or else the one that `gh` has for this GitHub. */
export async function findGitHubToken(githubUrl: string): Promise<string> {
  const { host } = new URL(githubUrl);
  const advice = "Set GITHUB_TOKEN, or sign in with `gh auth login`.";

  const token = process.env.GITHUB_TOKEN?.trim() || (await fromGh(host).catch(() => ""));
  if (!token) throw new Error(`No token for ${host}. ${advice}`);
  if (!/^[!-~]+$/.test(token)) throw new Error(`The GitHub token holds a space or another stray character. ${advice}`);
  return token;
}

async function fromGh(host: string): Promise<string> {
  return (await promisify(execFile)("gh", ["auth", "token", "--hostname", host])).stdout.trim();
}
