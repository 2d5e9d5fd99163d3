import { nonEmpty } from "../../core/lists.ts";
import type { Paged } from "../../core/paging.ts";
import { Problem, unless } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
import { type GitHub, issueParams } from "../client.ts";
import { restActor } from "../entries.ts";
import { pageAt } from "./pages.ts";
import { wholeBody } from "./texts.ts";

/** Issues and pull requests share their numbers. */
export type IssueRef = PullRef;

interface RestIssue {
  number: number;
  title: string;
  state: string;
  user: Parameters<typeof restActor>[0];
  labels: (string | { name?: string })[];
  draft?: boolean;
  pull_request?: { merged_at?: string | null };
}

export interface IssueSummary {
  number: number;
  state: string;
  draft?: boolean;
  author: string;
  labels?: string[];
  untrusted: { title: string };
}

export interface Issue extends IssueSummary {
  url: string;
  isPull?: boolean;
  assignees?: string[];
  milestone?: string;
  comments: number;
  untrusted: { title: string; body: string };
}

export interface Remark {
  author: string;
  at: string;
  untrusted: { body: string };
}

export function summaryOf(issue: RestIssue): IssueSummary {
  return {
    number: issue.number,
    state: issue.pull_request?.merged_at ? "merged" : issue.state,
    draft: issue.draft || undefined,
    author: restActor(issue.user).login,
    labels: nonEmpty(issue.labels.map((label) => (typeof label === "string" ? label : (label.name ?? "")))),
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
    assignees: nonEmpty((data.assignees ?? []).map(({ login }) => login)),
    milestone: data.milestone?.title,
    comments: data.comments,
    untrusted: { ...untrusted, body: wholeBody(data.body) },
  };
}

export function readComments(github: GitHub, ref: IssueRef, offset: number): Promise<Paged<Remark>> {
  return pageAt(offset, async (paging) => {
    const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";
    const { data, headers } = await github.request(route, { ...issueParams(ref), ...paging });
    const items = data.map(({ user, created_at, body }) => ({
      author: restActor(user).login,
      at: created_at,
      untrusted: { body: wholeBody(body) },
    }));

    return { items, headers };
  });
}
