import { execFileSync } from "node:child_process";
import type { Stack } from "../support/stack.ts";
import { PiHome } from "./home.ts";

/** A home whose project is a checkout of `repo`, and whose Pi is signed in as a new agent of that person's. */
export async function signedInHome(stack: Stack, login: string, repo: string): Promise<PiHome & { token: string }> {
  const home = await PiHome.create();
  const { token } = await stack.agent(login);
  home.write(".config/pullwire/config.json", { agents: { pi: { url: stack.url, token } } });

  execFileSync("git", ["init", "--quiet"], { cwd: home.project });
  execFileSync("git", ["remote", "add", "origin", `${stack.sandbox.url}/${repo}.git`], { cwd: home.project });
  return Object.assign(home, { token });
}
