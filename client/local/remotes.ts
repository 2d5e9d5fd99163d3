import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { git } from "./git.ts";
import { isLoopback } from "./settings.ts";

export interface Remote {
  name: string;
  /** `owner/name` */
  repo: string;
}

export interface Address {
  host: string;
  repo: string;
  ssh: boolean;
}

/** In a fork, pull requests belong to `upstream`. */
const PREFERRED = ["upstream", "github", "origin"];

/** The checkout's remotes on that GitHub, the likeliest home of its pull requests first. */
export async function githubRemotes(directory: string, github: string): Promise<Remote[]> {
  const listing = await git(directory, "remote", "--verbose");
  const remotes: Remote[] = [];

  for (const [, name, url] of listing.matchAll(/^(\S+)\t(.+) \(fetch\)/gm)) {
    const repo = url && (await repoAt(url, github));
    if (name && repo) remotes.push({ name, repo });
  }

  const rank = ({ name }: Remote): number => (PREFERRED.includes(name) ? PREFERRED.indexOf(name) : PREFERRED.length);
  return remotes.sort((left, right) => rank(left) - rank(right));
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

export function parseAddress(remote: string): Address | undefined {
  const url = URL.parse(remote.includes("://") ? remote : `ssh://${remote.replace(/:\/?/, "/")}`);
  const repo = url && /^\/([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url.pathname)?.[1];
  if (!url || !repo || !remote.includes(":")) return undefined;

  return { host: url.hostname.toLowerCase(), repo, ssh: url.protocol.includes("ssh") };
}

/** People with two accounts reach GitHub through an alias in ~/.ssh/config. This only reads that file. */
async function sshHost(alias: string): Promise<string> {
  const { stdout } = await promisify(execFile)("ssh", ["-G", "--", alias], { timeout: 2000 }).catch(() => ({
    stdout: "",
  }));
  return /^hostname (\S+)/m.exec(stdout)?.[1] ?? alias;
}
