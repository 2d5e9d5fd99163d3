import { z } from "zod";
import { isProblem } from "../problem.ts";
import type { RepoRef } from "../rules/reference.ts";
import type { Mergeable } from "../rules/snapshot.ts";
import type { GitHub } from "./client.ts";
import { FINGERPRINT, fingerprintSchema } from "./fingerprint.ts";
import { followPages, graphql, maybe, nodes, PAGE_INFO, page, time } from "./graphql.ts";
import { REPOSITORY, repoOf, repositoryShape } from "./repositories.ts";
import { mergeableSchema } from "./snapshot.ts";

/** How many pull requests, and how many repositories, one query asks about. More would risk GitHub's time limit. */
export const BATCH = 50;
export const RECENT = 20;

/** GitHub is down, whatever is asked. A query that is too slow gets 502 or 504. */
const UNAVAILABLE = 503;

const SWEEP = `query Sweep($pulls: [ID!]!, $repos: [ID!]!) {
  rateLimit { cost }
  pulls: nodes(ids: $pulls) { ... on PullRequest { mergeable ${FINGERPRINT} } }
  repos: nodes(ids: $repos) { ... on Repository {
    ${REPOSITORY}
    recent: pullRequests(first: ${RECENT}, orderBy: { field: UPDATED_AT, direction: DESC }) {
      nodes { number updatedAt state }
    }
  } }
}`;

export interface Listed {
  number: number;
  updatedAt: number;
  open: boolean;
}

const listed = z
  .object({ number: z.number(), updatedAt: time, state: z.string() })
  .transform<Listed>(({ number, updatedAt, state }) => ({ number, updatedAt, open: state === "OPEN" }));

/** In the order asked; `undefined` stands for what is gone. */
export interface Swept {
  cost: number;
  /** Set where the queries had to be made smaller. */
  halved?: true;
  pulls: ({ mergeable: Mergeable; fingerprint: string; progress: string } | undefined)[];
  repos: ({ repo: RepoRef; defaultBranch?: string; defaultSha?: string; recent: Listed[] } | undefined)[];
}

const sweptPull = z
  .looseObject({ mergeable: mergeableSchema })
  .transform((pull) => ({ mergeable: pull.mergeable, ...fingerprintSchema.parse(pull) }));

const sweptRepo = z.object({ ...repositoryShape, recent: nodes(listed) }).transform((node) => ({
  repo: repoOf(node),
  defaultBranch: node.defaultBranchRef?.name,
  defaultSha: node.defaultBranchRef?.target.oid,
  recent: node.recent,
}));

const sweepReply = z.object({
  rateLimit: maybe(z.object({ cost: z.number() })),
  pulls: z.array(maybe(sweptPull)),
  repos: z.array(maybe(sweptRepo)),
});

/** GitHub ends a query that takes it ten seconds or too much work, and would do so each time. So a failed one is halved. */
export async function sweep(github: GitHub, pullIds: string[], repoIds: string[], most = BATCH): Promise<Swept> {
  const swept: Swept = { cost: 0, pulls: [], repos: [] };
  const total = Math.max(pullIds.length, repoIds.length);
  let size = Math.min(total, most);

  for (let from = 0; from < total; ) {
    const part = { pulls: pullIds.slice(from, from + size), repos: repoIds.slice(from, from + size) };

    try {
      const { rateLimit, pulls, repos } = await graphql(github, SWEEP, part, sweepReply);
      swept.cost += rateLimit?.cost ?? 0;
      swept.pulls.push(...pulls);
      swept.repos.push(...repos);
      from += size;
    } catch (error) {
      if (size === 1 || !isProblem(error, "outage") || error.githubStatus === UNAVAILABLE) throw error;
      size = Math.ceil(size / 2);
      swept.halved = true;
    }
  }

  return swept;
}

const OPEN_PULLS = `query OpenPulls($repo: ID!, $after: String) {
  node(id: $repo) { ... on Repository {
    pullRequests(first: 100, after: $after, states: [OPEN]) { ${PAGE_INFO} nodes { number updatedAt state } }
  } }
}`;

const openPullsReply = z.object({ node: maybe(z.object({ pullRequests: page(listed) })) });

export async function listOpenPulls(github: GitHub, repo: RepoRef): Promise<Listed[]> {
  const pages = await followPages(
    async (after) =>
      (await graphql(github, OPEN_PULLS, { repo: repo.nodeId, after }, openPullsReply)).node?.pullRequests,
  );

  return pages.flatMap((found) => found.nodes);
}
