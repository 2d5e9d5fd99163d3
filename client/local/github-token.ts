import { outputOf } from "./programs.ts";

/** `GITHUB_TOKEN`, or else the one that `gh` has for this GitHub. */
export async function findGitHubToken(githubUrl: string): Promise<string> {
  const { host } = new URL(githubUrl);
  const advice = "Set GITHUB_TOKEN, or sign in with `gh auth login`.";

  const fromGh = (): Promise<string> => outputOf("gh", ["auth", "token", "--hostname", host]).catch(() => "");
  const token = process.env.GITHUB_TOKEN?.trim() || (await fromGh()).trim();
  if (!token) throw new Error(`No token for ${host}. ${advice}`);
  if (!/^[!-~]+$/.test(token)) throw new Error(`The GitHub token holds a space or another stray character. ${advice}`);
  return token;
}
