import { z } from "zod";
import { isCut, wholeLength } from "../core/cut-text.ts";
import type { Paged } from "../core/paging.ts";
import type { PullRef, RepoRef } from "../core/reference.ts";
import type { Entry } from "../core/snapshot.ts";
import { type GitHub, issueParams, repoParams } from "./client.ts";
import { restActor, restEntry, wholeBody } from "./entries.ts";
import { MAX_IDS, readNodes, resultPage } from "./paging.ts";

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

/** Far more than one page of a tool's result shows. */
const MOST_READ = 500_000;

/** A snapshot keeps only the start of a long text. This reads the rest, and makes no request where nothing is cut. */
export async function readCutBodies(
  github: GitHub,
  texts: { id: string; body: string }[],
): Promise<Map<string, string>> {
  const ids: string[] = [];
  let length = 0;

  for (const { id, body } of texts.filter((text) => isCut(text.body))) {
    if (length < MOST_READ) ids.push(id);
    length += wholeLength(body);
  }

  const query = "query Bodies($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { id body } } }";
  const nodes = await readNodes(github, query, ids.slice(0, MAX_IDS), z.object({ id: z.string(), body: z.string() }));

  return new Map(nodes.flatMap((node) => (node ? [[node.id, wholeBody(node.body)]] : [])));
}

/** For each comment that began a thread, the diff down to the line that it is on. */
export async function readHunks(github: GitHub, commentIds: string[]): Promise<Map<string, string>> {
  const query = "query Hunks($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequestReviewComment { id diffHunk } } }";
  const nodes = await readNodes(github, query, commentIds, z.object({ id: z.string(), diffHunk: z.string() }));

  return new Map(nodes.flatMap((node) => (node ? [[node.id, node.diffHunk]] : [])));
}

interface IssueComment {
  author: string;
  at: string;
  untrusted: { body: string };
}

export function readComments(github: GitHub, ref: PullRef, offset: number): Promise<Paged<IssueComment>> {
  return resultPage(offset, async (paging) => {
    const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";
    const { data, headers } = await github.request(route, { ...issueParams(ref), ...paging });
    const items = data.map(({ user, created_at, body }) => ({
      author: restActor(user).login,
      at: created_at,
      untrusted: { body: wholeBody(body) },
    }));

    return { data: items, headers };
  });
}
