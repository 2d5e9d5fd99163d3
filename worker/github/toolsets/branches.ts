import { isProblem, Problem, unless } from "../../problem.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { quote } from "../../rules/text.ts";
import { type GitHub, repoParams } from "../client.ts";

async function tipOf(github: GitHub, repo: RepoRef, branch: string): Promise<string | undefined> {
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
  from: string,
): Promise<{ status: "created" | "exists"; sha: string }> {
  const sha = await tipOf(github, repo, from);
  if (!sha) throw new Problem("input", `${repo.name} has no branch ${quote(from)} to start from. Check its name.`);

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
  /** With `closed`, nothing was opened: the branch has a pull request that was closed without a merge. */
  status: "created" | "exists" | "closed";
  number: number;
  url: string;
  headSha: string;
}

/** A branch has one pull request at a time, so the branch is what finds ours again when GitHub's answer is lost. */
export async function openPull(github: GitHub, repo: RepoRef, proposal: Proposal): Promise<Opened> {
  const params = repoParams(repo);
  const head = proposal.head.includes(":") ? proposal.head : `${params.owner}:${proposal.head}`;

  const earlier = async (): Promise<Opened | undefined> => {
    const { data } = await github.request("GET /repos/{owner}/{repo}/pulls", { ...params, head, state: "all" });
    const [newest] = data;
    const found = data.find(({ state }) => state === "open") ?? (newest?.merged_at ? undefined : newest);
    const status = found?.state === "open" ? "exists" : "closed";

    return found && { status, number: found.number, url: found.html_url, headSha: found.head.sha };
  };

  const known = await earlier();
  if (known) return known;

  try {
    const { data } = await github.request("POST /repos/{owner}/{repo}/pulls", { ...params, ...proposal });
    return { status: "created", number: data.number, url: data.html_url, headSha: data.head.sha };
  } catch (error) {
    const found = isProblem(error, "refused", "outage") && (await earlier());
    if (!found) throw error;
    return isProblem(error, "outage") ? { ...found, status: "created" } : found;
  }
}
