import { Problem, unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { quote } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { type GitHub, repoParams } from "../client.ts";
import { chunksOf, openFile, UNPARSED } from "../contents.ts";

const DOWNLOAD_TIMEOUT = 40 * SECOND;

/** Gives nothing where GitHub has no log. */
export async function streamLog(
  github: GitHub,
  repo: RepoRef,
  job: number,
): Promise<AsyncIterable<string> | undefined> {
  const request = github.request("GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs", {
    ...repoParams(repo),
    job_id: job,
    request: { ...UNPARSED, redirect: "manual" },
  });

  // An expired log is 410.
  const answer = await unless(["not-found", "refused"], request);
  const { location } = answer?.headers ?? {};
  if (!location) return answer && chunksOf(answer.data);

  // The link is signed and leads to another host, which must not see the token.
  const download = await fetch(location, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT) }).catch(() => undefined);
  if (download?.status === 404) return undefined;
  if (!download?.ok) throw new Problem("outage", "GitHub's log storage did not answer. Try again in a moment.");

  return chunksOf(download.body);
}

/** `ref` is a commit or a branch, and by default the default branch. */
export async function streamFile(
  github: GitHub,
  repo: RepoRef,
  path: string,
  ref: string | undefined,
): Promise<AsyncIterable<string>> {
  const file = await openFile(github, repo, { path, ref });
  const place = `${quote(path)} at ${ref ? quote(ref) : "the default branch"}`;
  if (!file) throw new Problem("not-found", `There is no ${place}. Check the path and the commit.`);
  if (file.isFolder) {
    throw new Problem("input", `${place} is a folder or a submodule. Name a file.`);
  }

  return onlyText(chunksOf(file.body), place);
}

async function* onlyText(chunks: AsyncIterable<string>, place: string): AsyncIterable<string> {
  for await (const chunk of chunks) {
    if (chunk.includes("\0")) throw new Problem("input", `${place} is binary or UTF-16. Read it with git.`);
    yield chunk;
  }
}
