import type { Paged } from "../core/paging.ts";
import type { RepoRef } from "../core/reference.ts";
import type { GitHub } from "./client.ts";
import { type IssueSummary, summaryOf } from "./issues.ts";
import { resultPage } from "./paging.ts";

interface Search {
  text?: string;
  state?: "open" | "closed" | "merged" | "all";
  labels?: string[];
  author?: string;
  assignee?: string;
  head?: string;
  base?: string;
}

/** Octokit leaves each `+` in `q` as it is, which GitHub reads as a space, unless the template names the parameter. */
const SEARCH = "/search/issues{?q}";

/** In quotes, a word cannot be a qualifier, and so cannot take the search to another repository. */
function literal(text: string): string {
  return `"${text.replace(/["\\\s]+/g, " ").trim()}"`;
}

function queryOf(repo: RepoRef, kind: string, { text = "", state = "open", labels = [], ...named }: Search): string {
  const author = named.author?.replace(/^(.+)\[bot\]$/, "app/$1");
  const qualifiers = Object.entries({ ...named, author }).filter(([, value]) => value !== undefined);

  return [
    `repo:${repo.name} is:${kind}`,
    ...(state === "all" ? [] : [`is:${state}`]),
    ...labels.map((label) => `label:${literal(label)}`),
    ...qualifiers.map(([name, value = ""]) => `${name}:${/^[\w/@.-]+$/.test(value) ? value : literal(value)}`),
    ...(text.match(/"[^"]+"|[^\s"]+/g) ?? []).map(literal),
  ].join(" ");
}

/** Most recently updated first. */
export async function searchIssues(
  github: GitHub,
  repo: RepoRef,
  kind: "issue" | "pr",
  { offset = 0, ...search }: Search & { offset?: number },
): Promise<Paged<IssueSummary & { updatedAt: string }> & { total: number }> {
  let total = 0;
  const page = await resultPage(offset, async (paging) => {
    const q = queryOf(repo, kind, search);
    const { data, headers } = await github.request("GET /search/issues", {
      url: SEARCH,
      q,
      sort: "updated",
      ...paging,
    });

    total = data.total_count;
    return { data: data.items.map((issue) => ({ ...summaryOf(issue), updatedAt: issue.updated_at })), headers };
  });

  return { total, ...page };
}
