import { z } from "zod";
import type { RepoRef } from "../rules/reference.ts";
import type { Mergeable } from "../rules/snapshot.ts";
import type { GitHub } from "./client.ts";
import { FINGERPRINT, fingerprintSchema } from "./fingerprint.ts";
import { graphql, maybe, nodes, PAGE_INFO, page, time } from "./graphql.ts";
import { REPOSITORY, repoOf, repositoryShape } from "./repositories.ts";
import { mergeableSchema } from "./snapshot.ts";

/** How many pull requests, and how many repositories, one query asks about. More would risk GitHub's time limit. */
export const BATCH = 50;
export const RECENT = 20;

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
  pulls: ({ mergeable: Mergeable; fingerprint: string } | undefined)[];
  repos: ({ repo: RepoRef; defaultBranch?: string; defaultSha?: string; recent: Listed[] } | undefined)[];
}

const sweptPull = z
  .looseObject({ mergeable: mergeableSchema })
  .transform((pull) => ({ mergeable: pull.mergeable, fingerprint: fingerprintSchema.parse(pull) }));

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

export async function sweep(github: GitHub, pullIds: string[], repoIds: string[]): Promise<Swept> {
  const { rateLimit, pulls, repos } = await graphql(github, SWEEP, { pulls: pullIds, repos: repoIds }, sweepReply);

  return { cost: rateLimit?.cost ?? 0, pulls, repos };
}

const OPEN_PULLS = `query OpenPulls($repo: ID!, $after: String) {
  node(id: $repo) { ... on Repository {
    pullRequests(first: 100, after: $after, states: [OPEN]) { ${PAGE_INFO} nodes { number updatedAt state } }
  } }
}`;

const MAX_OPEN_PULLS = 5000;
const openPullsReply = z.object({ node: maybe(z.object({ pullRequests: page(listed) })) });

export async function listOpenPulls(github: GitHub, repo: RepoRef): Promise<Listed[]> {
  const found: Listed[] = [];
  let after: string | undefined;

  do {
    const { node } = await graphql(github, OPEN_PULLS, { repo: repo.nodeId, after }, openPullsReply);
    found.push(...(node?.pullRequests.nodes ?? []));
    after = node?.pullRequests.next;
  } while (after && found.length < MAX_OPEN_PULLS);

  return found;
}
