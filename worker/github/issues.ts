import type { PullRef, RepoRef } from "../core/reference.ts";
import { iso } from "../core/time.ts";
import { allPages, type GitHub, issueParams, repoParams } from "./client.ts";
import { readBody, withWriteId } from "./entries.ts";

const PAGES_SEARCHED = 10;

export interface NewIssue {
  title: string;
  body: string;
  labels?: string[];
  assignees?: string[];
  milestone?: number | null;
}

export interface FiledIssue {
  number: number;
  url: string;
}

/** What a write can be known by. */
export interface Trace {
  author: { userId: number; login: string };
  writeId: string;
  since: number;
}

/** With `truncated`, finding nothing does not show that it is not there. */
export interface Look<T> {
  found?: T;
  truncated: boolean;
}

interface Written {
  body?: string | null;
  user: { id: number | bigint } | null;
}

export async function createIssue(
  github: GitHub,
  repo: RepoRef,
  issue: NewIssue,
  writeId: string,
): Promise<FiledIssue> {
  const { data } = await github.request("POST /repos/{owner}/{repo}/issues", {
    ...repoParams(repo),
    ...issue,
    body: withWriteId(issue.body, writeId),
  });

  return { number: data.number, url: data.html_url };
}

function bears({ body, user }: Written, { author, writeId }: Trace): boolean {
  return readBody(body).writeId === writeId && user?.id === author.userId;
}

/** Looks among the author's newest thousand issues, by list and not by search, whose index runs minutes behind. */
export async function findIssue(github: GitHub, repo: RepoRef, trace: Trace): Promise<Look<FiledIssue>> {
  const filter = { ...repoParams(repo), creator: trace.author.login, state: "all", since: iso(trace.since) } as const;
  const { items, truncated } = await allPages(
    async (page) => (await github.request("GET /repos/{owner}/{repo}/issues", { ...filter, ...page })).data,
    PAGES_SEARCHED,
  );

  const found = items.find((issue) => !issue.pull_request && bears(issue, trace));
  return { found: found && { number: found.number, url: found.html_url }, truncated };
}

export async function findComment(github: GitHub, ref: PullRef, trace: Trace): Promise<Look<{ url: string }>> {
  const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";
  const filter = { ...issueParams(ref), since: iso(trace.since) };
  const { items, truncated } = await allPages(
    async (page) => (await github.request(route, { ...filter, ...page })).data,
    PAGES_SEARCHED,
  );

  const found = items.find((comment) => bears(comment, trace));
  return { found: found && { url: found.html_url }, truncated };
}
