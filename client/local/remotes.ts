import { type GitConfig, git } from "./git.ts";
import { outputOf } from "./programs.ts";
import { isLoopback } from "./settings.ts";

export interface Remote {
  name: string;
  /** `owner/name` */
  repo: string;
}

interface Address {
  host: string;
  repo: string;
  ssh: boolean;
}

/** In a fork, pull requests belong to `upstream`. */
const PREFERRED = ["upstream", "github", "origin"];

/** The checkout's remotes on that GitHub, the likeliest home of its pull requests first. */
export async function githubRemotes(directory: string, config: GitConfig, github: string): Promise<Remote[]> {
  const rewrites = [...config.keys()].some((key) => key.endsWith(".insteadof"));
  const remotes: Remote[] = [];

  for (const [key, url] of config) {
    const name = /^remote\.(.+)\.url$/.exec(key)?.[1];
    if (!name) continue;

    let repo = await repoAt(url, github);
    if (!repo && rewrites) repo = await repoAt((await git(directory, "remote", "get-url", "--", name)).trim(), github);
    if (repo) remotes.push({ name, repo });
  }

  // `gh repo set-default` marks the remote that the person chose.
  const chosen = remotes.filter(({ name }) => config.get(`remote.${name}.gh-resolved`) === "base");
  const usual = PREFERRED.flatMap((name) => remotes.filter((remote) => remote.name === name));
  return [...new Set([...chosen, ...usual, ...remotes])];
}

/** The repository that a git URL names, if it is on that GitHub. */
export async function repoAt(url: string, github: string): Promise<string | undefined> {
  const address = parseAddress(url);
  if (!address) return undefined;

  // The sandbox stands in for github.com.
  const served = new URL(github);
  const hosts = isLoopback(served) ? [served.hostname, "github.com"] : [served.hostname];
  const isServed = (host: string): boolean => hosts.includes(host.replace(/^(ssh|www)\./, ""));

  return isServed(address.host) || (address.ssh && isServed(await sshHost(address.host))) ? address.repo : undefined;
}

function parseAddress(remote: string): Address | undefined {
  const url = URL.parse(remote.includes("://") ? remote : `ssh://${remote.replace(/:\/?/, "/")}`);
  const repo = url && /^\/([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url.pathname)?.[1];
  if (!url || !repo || !remote.includes(":")) return undefined;

  return { host: url.hostname.toLowerCase(), repo, ssh: url.protocol.includes("ssh") };
}

/** People with two accounts reach GitHub through an alias in ~/.ssh/config. This only reads that file. */
async function sshHost(alias: string): Promise<string> {
  const settings = await outputOf("ssh", ["-G", "--", alias], { timeout: 2000 }).catch(() => "");
  return /^hostname (\S+)/m.exec(settings)?.[1] ?? alias;
}
