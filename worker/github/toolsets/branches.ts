import { isProblem, Problem, unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { quote, sameName } from "../../core/text.ts";
import { type GitHub, PAGE_SIZE, repoParams } from "../client.ts";

export async function tipOf(github: GitHub, repo: RepoRef, branch: string): Promise<string | undefined> {
  const request = github.request("GET /repos/{owner}/{repo}/git/ref/{ref}", {
    ...repoParams(repo),
    ref: `heads/${branch}`,
  });

  return (await unless(["not-found"], request))?.data.object.sha;
}

/** Never moves a branch that is already there. */
export async function createBranch(
  github: GitHub,
  repo: RepoRef,
  branch: string,
  sha: string,
): Promise<{ status: "created" | "exists"; sha: string }> {
  try {
    await github.request("POST /repos/{owner}/{repo}/git/refs", {
      ...repoParams(repo),
      ref: `refs/heads/${branch}`,
      sha,
    });
    return { status: "created", sha };
  } catch (error) {
    const existing = isProblem(error, "refused", "outage") && (await tipOf(github, repo, branch));
    if (!existing) throw error;
    return { status: "exists", sha: existing };
  }
}

export interface Proposal {
  /** A branch, or `owner:branch` in a fork. */
  head: string;
  base: string;
  title: string;
  body?: string;
  draft?: boolean;
}

export interface Opened {
  /**
   * Only with `created` was one opened. The others name what stands in the way: the branch's own pull request, open,
   * closed unmerged or merged at this very commit, or a `twin`, which is open for this commit from another branch.
   */
  status: "created" | "open" | "closed" | "merged" | "twin";
  number: number;
  url: string;
  headSha: string;
  base: string;
}

interface RestPull {
  number: number;
  html_url: string;
  head: { sha: string };
  base: { ref: string };
}

function opened(status: Opened["status"], { number, html_url, head, base }: RestPull): Opened {
  return { status, number, url: html_url, headSha: head.sha, base: base.ref };
}

/** The branch's open pull request, or else its last. */
async function ownPull(github: GitHub, repo: RepoRef, head: string): Promise<Opened | undefined> {
  const { data } = await github.request("GET /repos/{owner}/{repo}/pulls", { ...repoParams(repo), head, state: "all" });
  const open = data.find(({ state }) => state === "open");
  const [last] = data;

  return open ? opened("open", open) : last && opened(last.merged_at ? "merged" : "closed", last);
}

async function openPullsWith(github: GitHub, repo: RepoRef, branch: string): Promise<Opened[]> {
  const route = "GET /repos/{owner}/{repo}/commits/{commit_sha}/pulls";
  const request = github.request(route, { ...repoParams(repo), commit_sha: branch, per_page: PAGE_SIZE });
  const pulls = (await unless(["not-found", "refused"], request))?.data ?? [];

  return pulls.filter(({ state }) => state === "open").map((pull) => opened("twin", pull));
}

/** A branch has one pull request at a time, so the branch is what finds ours again when GitHub's answer is lost. */
export async function openPull(github: GitHub, repo: RepoRef, proposal: Proposal): Promise<Opened> {
  const params = repoParams(repo);
  const [branch = "", owner = params.owner] = proposal.head.split(":", 2).reverse();
  const head = `${owner}:${branch}`;
  const isFork = !sameName(owner, params.owner);

  const [own, tip, others] = await Promise.all([
    ownPull(github, repo, head),
    isFork ? undefined : tipOf(github, repo, branch),
    isFork ? [] : openPullsWith(github, repo, branch),
  ]);
  if (own && own.status !== "merged") return own;
  if (!isFork && !tip) throw new Problem("input", `${repo.name} has no branch ${quote(branch)}. Push it first.`);

  const same = [own, ...others].find((pull) => pull?.base === proposal.base && pull.headSha === tip);
  if (same) return same;

  try {
    const { data } = await github.request("POST /repos/{owner}/{repo}/pulls", { ...params, ...proposal });
    return opened("created", data);
  } catch (error) {
    const found = isProblem(error, "refused", "outage") ? await ownPull(github, repo, head) : undefined;
    if (found?.status !== "open") throw error;

    return isProblem(error, "outage") ? { ...found, status: "created" } : found;
  }
}
