import { Problem } from "../core/problem.ts";
import { isRepoName, ownerOf, type PullRef, type RepoRef } from "../core/reference.ts";
import { quote } from "../core/text.ts";
import { type Env, githubAsApp, installationOf } from "../durable/env.ts";
import { findPulls } from "../github/repositories.ts";

/** A branch, in the repository that it is pushed to. */
interface Head {
  repo: string;
  branch: string;
}

/** `owner/name:branch`, which is how the clients name the pull request of a checkout. */
export function parseHead(pr: number | string): Head | undefined {
  const [, repo = "", branch = ""] = /^([^:]+):(.+)$/.exec(String(pr).trim()) ?? [];
  return isRepoName(repo) ? { repo, branch } : undefined;
}

/** The caller has checked who may see `repo`. */
export async function pullOfHead(env: Env, repo: RepoRef, head: Head): Promise<PullRef> {
  const indexed = await installationOf(env, repo).index.fromBranch(repo, head.repo, head.branch);
  // The index can lack one that was opened a moment ago.
  const numbers =
    indexed.length > 0 ? indexed : await findPulls(githubAsApp(env, repo), repo, ownerOf(head.repo), head.branch);

  const [number, another] = numbers;
  if (number && !another) return { repo, number };

  const branch = `the branch ${quote(head.branch)} of ${head.repo}`;
  if (another) throw new Problem("input", `Both #${number} and #${another} are open for ${branch}. Pass pr.`);
  throw new Problem("not-found", `Found no open pull request in ${repo.name} for ${branch}. Open one, or pass pr.`);
}
