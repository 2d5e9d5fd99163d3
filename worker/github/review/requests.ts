import { z } from "zod";
import type { PullRef, RepoRef } from "../../core/reference.ts";
import { REVIEW_LABEL } from "../../review/rules/requests.ts";
import { type GitHub, pullParams } from "../client.ts";
import { followPages, graphql, maybe, PAGE_INFO, page } from "../graphql.ts";

/** Asking twice changes nothing. Gives every user who is now asked, as GitHub spells them. */
export async function requestReviewers(
  github: GitHub,
  ref: PullRef,
  { logins = [], teams = [] }: { logins?: string[]; teams?: string[] },
): Promise<{ name: string; userId: number }[]> {
  const { data } = await github.request("POST /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers", {
    ...pullParams(ref),
    reviewers: logins,
    team_reviewers: teams,
  });

  return (data.requested_reviewers ?? []).map(({ login, id }) => ({ name: login, userId: Number(id) }));
}

const LABELLED = `query Labelled($repo: ID!, $label: String!, $after: String) {
  node(id: $repo) { ... on Repository {
    pullRequests(first: 100, after: $after, states: [OPEN], labels: [$label]) { ${PAGE_INFO} nodes { number } }
  } }
}`;

const labelledSchema = z.object({ node: maybe(z.object({ pullRequests: page(z.object({ number: z.number() })) })) });

/** The numbers of the open pull requests that have the review label. */
export async function listLabelled(github: GitHub, repo: RepoRef): Promise<number[]> {
  const pages = await followPages(async (after) => {
    const { node } = await graphql(github, LABELLED, { repo: repo.nodeId, label: REVIEW_LABEL, after }, labelledSchema);
    return node?.pullRequests;
  });

  return pages.flatMap(({ nodes }) => nodes.map(({ number }) => number));
}

export async function withdrawRequests(github: GitHub, ref: PullRef, logins: string[]): Promise<void> {
  await github.request("DELETE /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers", {
    ...pullParams(ref),
    reviewers: logins,
  });
}
