import type { PullRef, RepoRef } from "../core/reference.ts";
import type { Entry } from "../core/snapshot.ts";
import { type GitHub, issueParams, repoParams } from "./client.ts";
import { restEntry } from "./entries.ts";

export async function postComment(github: GitHub, ref: PullRef, body: string): Promise<Entry> {
  const { data } = await github.request("POST /repos/{owner}/{repo}/issues/{issue_number}/comments", {
    ...issueParams(ref),
    body,
  });

  return restEntry(data);
}

// The next two put the id in the path themselves, because the typed parameter is a number and the id may not fit one.

export async function editComment(github: GitHub, repo: RepoRef, comment: Entry, body: string): Promise<Entry> {
  const route = `PATCH /repos/{owner}/{repo}/issues/comments/${comment.restId}`;
  const { data } = await github.request(route, { ...repoParams(repo), body });

  return restEntry(data);
}

/** `first` is the comment that began the thread: GitHub takes no reply to a reply. */
export async function postReply(github: GitHub, { repo, number }: PullRef, first: Entry, body: string): Promise<Entry> {
  const route = `POST /repos/{owner}/{repo}/pulls/${number}/comments/${first.restId}/replies`;
  const { data } = await github.request(route, { ...repoParams(repo), body });

  return restEntry(data);
}
