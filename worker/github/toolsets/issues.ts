import { Problem, unless } from "../../problem.ts";
import type { Agent } from "../../rules/agent.ts";
import type { Paged } from "../../rules/paging.ts";
import type { PullRef, RepoRef } from "../../rules/reference.ts";
import { iso } from "../../rules/time.ts";
import { allPages, type GitHub, repoParams } from "../client.ts";
import { readBody, restActor } from "../entries.ts";
import { pageAt } from "./pages.ts";
import { wholeBody } from "./texts.ts";

const COMMENTS = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";

/** Issues and pull requests share their numbers. */
export type IssueRef = PullRef;

interface RestIssue {
  number: number;
  title: string;
  state: string;
  user: Parameters<typeof restActor>[0];
  labels: (string | { name?: string })[];
  updated_at: string;
  draft?: boolean;
  pull_request?: { merged_at?: string | null };
}

export interface IssueSummary {
  number: number;
  state: string;
  draft?: boolean;
  author: string;
  labels: string[];
  updatedAt: string;
  untrusted: { title: string };
}

export interface Issue extends IssueSummary {
  url: string;
  isPull?: boolean;
  assignees: string[];
  milestone?: string;
  comments: number;
  untrusted: { title: string; body: string };
}

export interface Remark {
  author: string;
  at: string;
  untrusted: { body: string };
}

/** Something that was just made. */
export interface Made {
  number?: number;
  url: string;
}

export function issueParams({ repo, number }: IssueRef): { owner: string; repo: string; issue_number: number } {
  return { ...repoParams(repo), issue_number: number };
}

export function summaryOf(issue: RestIssue): IssueSummary {
  return {
    number: issue.number,
    state: issue.pull_request?.merged_at ? "merged" : issue.state,
    draft: issue.draft || undefined,
    author: restActor(issue.user).login,
    labels: issue.labels.map((label) => (typeof label === "string" ? label : (label.name ?? ""))),
    updatedAt: issue.updated_at,
    untrusted: { title: issue.title },
  };
}

export async function readIssue(github: GitHub, ref: IssueRef): Promise<Issue> {
  const request = github.request("GET /repos/{owner}/{repo}/issues/{issue_number}", issueParams(ref));
  const data = (await unless(["not-found"], request))?.data;

  // GitHub redirects to an issue that was transferred, and the caller's token may be barred from its new repository.
  if (!data?.repository_url.toLowerCase().endsWith(`/repos/${ref.repo.name.toLowerCase()}`)) {
    throw new Problem("not-found", `${ref.repo.name} has no issue ${ref.number}. github_issue query lists them.`);
  }

  const { untrusted, ...summary } = summaryOf(data);
  return {
    ...summary,
    url: data.html_url,
    isPull: data.pull_request ? true : undefined,
    assignees: (data.assignees ?? []).map(({ login }) => login),
    milestone: data.milestone?.title,
    comments: data.comments,
    untrusted: { ...untrusted, body: wholeBody(data.body) },
  };
}

export function readComments(github: GitHub, ref: IssueRef, offset: number): Promise<Paged<Remark>> {
  return pageAt(offset, async (paging) => {
    const { data, headers } = await github.request(COMMENTS, { ...issueParams(ref), ...paging });
    const items = data.map(({ user, created_at, body }) => ({
      author: restActor(user).login,
      at: created_at,
      untrusted: { body: wholeBody(body) },
    }));

    return { items, headers };
  });
}

export interface NewIssue {
  title: string;
  body: string;
  labels?: string[];
  assignees?: string[];
  milestone?: number | null;
}

export async function createIssue(github: GitHub, repo: RepoRef, issue: NewIssue): Promise<Made> {
  const { data } = await github.request("POST /repos/{owner}/{repo}/issues", { ...repoParams(repo), ...issue });

  return { number: data.number, url: data.html_url };
}

export interface Trace {
  agent: Agent;
  writeId: string;
  since: number;
}

/** Looks for an issue of ours or, given a number, for a comment on it. Nothing means that it is not there. */
export async function findWrite(
  github: GitHub,
  { repo, number }: { repo: RepoRef; number?: number },
  { agent, writeId, since }: Trace,
): Promise<Made | undefined> {
  const read = async (
    paging: object,
  ): Promise<{ body?: string | null; user: RestIssue["user"]; html_url: string; number?: number }[]> => {
    const recent = { ...repoParams(repo), since: iso(since), ...paging };
    const request = number
      ? github.request(COMMENTS, { ...recent, issue_number: number })
      : github.request("GET /repos/{owner}/{repo}/issues", { ...recent, creator: agent.login, state: "all" });

    return (await request).data;
  };

  const { items, truncated } = await allPages(read, 10);
  const found = items.find(({ body, user }) => readBody(body).writeId === writeId && user?.id === agent.userId);
  if (!found && truncated) throw new Problem("outage", "GitHub did not confirm the write. Look for it on GitHub.");

  return found && { number: found.number, url: found.html_url };
}
