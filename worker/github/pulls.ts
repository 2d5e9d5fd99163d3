import { isProblem, Problem, unless } from "../core/problem.ts";
import type { PullRef, RepoRef } from "../core/reference.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { quote, sameName } from "../core/text.ts";
import type { Changes } from "../toolsets/rules/edit-guards.ts";
import { tipOf } from "./branches.ts";
import { type GitHub, pullParams, repoParams } from "./client.ts";
import { mutate } from "./graphql.ts";
import { editIssue } from "./issues.ts";
import { PAGE_SIZE } from "./paging.ts";
import { withdrawRequests } from "./reviews.ts";

export interface NewPull {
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
   * closed unmerged or merged at this very commit, or a `duplicate`, which is open for this commit from another branch.
   */
  status: "created" | "open" | "closed" | "merged" | "duplicate";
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

  return pulls.filter(({ state }) => state === "open").map((pull) => opened("duplicate", pull));
}

/** A branch has one pull request at a time, so the branch is what finds ours again when GitHub's answer is lost. */
export async function openPull(github: GitHub, repo: RepoRef, wanted: NewPull): Promise<Opened> {
  const params = repoParams(repo);
  const [branch = "", owner = params.owner] = wanted.head.split(":", 2).reverse();
  const head = `${owner}:${branch}`;
  const isFork = !sameName(owner, params.owner);

  const [own, tip, others] = await Promise.all([
    ownPull(github, repo, head),
    isFork ? undefined : tipOf(github, repo, branch),
    isFork ? [] : openPullsWith(github, repo, branch),
  ]);
  if (own && own.status !== "merged") return own;
  if (!isFork && !tip) throw new Problem("input", `${repo.name} has no branch ${quote(branch)}. Push it first.`);

  const same = [own, ...others].find((pull) => pull?.base === wanted.base && pull.headSha === tip);
  if (same) return same;

  try {
    const { data } = await github.request("POST /repos/{owner}/{repo}/pulls", { ...params, ...wanted });
    return opened("created", data);
  } catch (error) {
    const found = isProblem(error, "refused", "outage") ? await ownPull(github, repo, head) : undefined;
    if (found?.status !== "open") throw error;

    return isProblem(error, "outage") ? { ...found, status: "created" } : found;
  }
}

/** The open pull requests from a branch. `owner` is that of the repository which holds the branch. */
export async function findPulls(github: GitHub, repo: RepoRef, owner: string, branch: string): Promise<number[]> {
  const filter = { ...repoParams(repo), head: `${owner}:${branch}`, state: "open" } as const;
  const { data } = await github.request("GET /repos/{owner}/{repo}/pulls", filter);

  return data.map(({ number }) => number);
}

export async function updatePull(github: GitHub, ref: PullRef, change: Pick<Changes, "base" | "state">): Promise<void> {
  await github.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { ...pullParams(ref), ...change });
}

export async function editPull(github: GitHub, pull: Snapshot, changes: Changes): Promise<void> {
  const { base, state, draft, removeReviewers = [], stateReason: _, ...shared } = changes;

  if (base || state) await updatePull(github, pull, { base, state });
  await editIssue(github, pull, shared);

  const mutation = draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
  if (draft !== undefined && draft !== pull.draft) await mutate(github, mutation, "pullRequestId", pull.nodeId);

  const withdrawn = pull.requests.filter(({ name }) => removeReviewers.includes(name));
  const logins = withdrawn.filter(({ userId }) => userId !== undefined).map(({ name }) => name);
  const teams = withdrawn.filter(({ userId }) => userId === undefined).map(({ name }) => name);
  if (withdrawn.length > 0) await withdrawRequests(github, pull, logins, teams);
}

/** What decides a pull request's diff, in one request however large it is. */
export async function readPullRefs(
  github: GitHub,
  ref: PullRef,
): Promise<{ headSha: string; headRepo?: string; baseRef: string; baseSha: string; isOpen: boolean }> {
  const { data } = await github.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", pullParams(ref));

  const { head, base, state } = data;
  return {
    headSha: head.sha,
    headRepo: head.repo?.full_name,
    baseRef: base.ref,
    baseSha: base.sha,
    isOpen: state === "open",
  };
}
