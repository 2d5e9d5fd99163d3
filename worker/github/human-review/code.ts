import type { PullRef, RepoRef } from "../../core/reference.ts";
import { type GitHub, pullParams, repoParams } from "../client.ts";
import { type Meter, openFile, textOf, UNPARSED } from "../contents.ts";

/** What decides a pull request's diff, in one request however large it is. */
export async function readEnds(
  github: GitHub,
  ref: PullRef,
): Promise<{ headSha: string; baseRef: string; isOpen: boolean }> {
  const { data } = await github.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", pullParams(ref));

  return { headSha: data.head.sha, baseRef: data.base.ref, isOpen: data.state === "open" };
}

/** Without `commits`, it is the diff that GitHub shows for the pull request at this moment. */
export async function readDiff(
  github: GitHub,
  { repo, number }: PullRef,
  commits: { base: string; head: string } | undefined,
  meter: Meter,
): Promise<string> {
  const what = commits ? `compare/${commits.base}...${commits.head}` : `pulls/${number}`;
  const { data } = await github.request(`GET /repos/{owner}/{repo}/${what}`, {
    ...repoParams(repo),
    headers: { accept: "application/vnd.github.diff" },
    request: UNPARSED,
  });

  return textOf(data, meter);
}

/** Gives nothing for a folder, or for a file that is not there. */
export async function readFile(
  github: GitHub,
  repo: RepoRef,
  place: { path: string; ref?: string },
  meter: Meter,
): Promise<string | undefined> {
  const file = await openFile(github, repo, place);

  return file && !file.isFolder ? textOf(file.body, meter) : undefined;
}
