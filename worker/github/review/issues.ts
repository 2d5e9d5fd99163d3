import type { RepoRef } from "../../rules/reference.ts";
import { iso } from "../../rules/time.ts";
import { allPages, type GitHub, repoParams } from "../client.ts";
import { readBody, withWriteId } from "../entries.ts";

export interface Issue {
  number: number;
  url: string;
}

export async function createIssue(
  github: GitHub,
  repo: RepoRef,
  { title, body, writeId }: { title: string; body: string; writeId: string },
): Promise<Issue> {
  const { data } = await github.request("POST /repos/{owner}/{repo}/issues", {
    ...repoParams(repo),
    title,
    body: withWriteId(body, writeId),
  });

  return { number: data.number, url: data.html_url };
}

/** Looks among a login's newest thousand issues, by list and not by search, whose index runs minutes behind. */
export async function findIssue(
  github: GitHub,
  repo: RepoRef,
  { creator, since, writeId }: { creator: string; since: number; writeId: string },
): Promise<Issue | undefined> {
  const filter = { ...repoParams(repo), creator, state: "all", since: iso(since) } as const;
  const { items } = await allPages(
    async (page) => (await github.request("GET /repos/{owner}/{repo}/issues", { ...filter, ...page })).data,
    10,
  );

  const found = items.find(({ body, pull_request }) => !pull_request && readBody(body).writeId === writeId);
  return found && { number: found.number, url: found.html_url };
}
