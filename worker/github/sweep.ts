import { z } from "zod";
import { messageOf } from "../core/log.ts";
import { isBatchBranch } from "../core/merge-queue.ts";
import { isProblem } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import type { Mergeable } from "../core/snapshot.ts";
import type { GitHub } from "./client.ts";
import { CHECK_COUNTS, FINGERPRINT, type Fingerprint, failedChecksSchema, fingerprintOf } from "./fingerprint.ts";
import { graphql, maybe, nodes, time } from "./graphql.ts";
import { graphqlList, PAGE_INFO } from "./paging.ts";
import { REPOSITORY, repoOf, repositoryShape } from "./repositories.ts";
import { mergeableSchema } from "./snapshot.ts";

/** How many pull requests, and how many repositories, one query asks about. More would risk GitHub's time limit. */
export const BATCH = 50;
export const RECENT = 20;

/** GitHub is down, whatever is asked. A query that is too slow gets 502 or 504. */
const UNAVAILABLE = 503;

/** When this many in a row fail alone, the fault is taken to be GitHub's, and the rest wait for the next sweep. */
const MOST_PASSED_OVER = 2;

const LISTED = "number updatedAt state headRefName isCrossRepository";

const SWEEP = `query Sweep($pulls: [ID!]!, $repos: [ID!]!) {
  rateLimit { cost }
  pulls: nodes(ids: $pulls) { ... on PullRequest {
    mergeable ${FINGERPRINT}
    baseRef { target { ... on Commit { ${CHECK_COUNTS} } } }
  } }
  repos: nodes(ids: $repos) { ... on Repository {
    ${REPOSITORY}
    recent: pullRequests(first: ${RECENT}, orderBy: { field: UPDATED_AT, direction: DESC }) {
      nodes { ${LISTED} }
    }
  } }
}`;

export interface Listed {
  number: number;
  updatedAt: number;
  /** False for a batch of the merge queue too, which no index holds. */
  open: boolean;
}

const listed = z
  .object({
    number: z.number(),
    updatedAt: time,
    state: z.string(),
    headRefName: z.string(),
    isCrossRepository: z.boolean(),
  })
  .transform<Listed>(({ number, updatedAt, state, headRefName, isCrossRepository }) => ({
    number,
    updatedAt,
    open: state === "OPEN" && (isCrossRepository || !isBatchBranch(headRefName)),
  }));

/** In the order asked; `undefined` stands for what is gone, or was `missed`. */
export interface Swept {
  cost: number;
  /** Set where the queries had to be made smaller. */
  halved?: true;
  /** The ids that GitHub gave no answer for, each with the reason. */
  missed: Map<string, string>;
  pulls: (({ mergeable: Mergeable; failedOnBase: number } & Fingerprint) | undefined)[];
  repos: (z.infer<typeof sweptRepo> | undefined)[];
}

const sweptPull = z.looseObject({
  mergeable: mergeableSchema,
  baseRef: maybe(z.object({ target: failedChecksSchema })),
});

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

/**
 * GitHub ends a query that takes it ten seconds or too much work, and would do so each time. So a failed one is halved,
 * and what fails even alone is passed over.
 */
export async function sweep(github: GitHub, pullIds: string[], repoIds: string[], most = BATCH): Promise<Swept> {
  const swept: Swept = { cost: 0, missed: new Map(), pulls: [], repos: [] };
  const places = Array.from({ length: Math.max(pullIds.length, repoIds.length) }, (_, place) => place);
  const within = (ids: string[], part: number[]): number[] => part.filter((place) => place < ids.length);

  const ask = async (pullPlaces: number[], repoPlaces: number[]): Promise<void> => {
    const ids = { pulls: pullPlaces.map((place) => pullIds[place]), repos: repoPlaces.map((place) => repoIds[place]) };
    const { rateLimit, pulls, repos } = await graphql(github, SWEEP, ids, sweepReply);

    swept.cost += rateLimit?.cost ?? 0;
    const found = pulls.map(
      (pull) =>
        pull && {
          mergeable: pull.mergeable,
          failedOnBase: pull.baseRef?.target ?? 0,
          ...fingerprintOf(pull, github.appId),
        },
    );
    for (const [at, place] of pullPlaces.entries()) swept.pulls[place] = found[at];
    for (const [at, place] of repoPlaces.entries()) swept.repos[place] = repos[at];
  };

  const miss = (ids: string[], part: number[], reason: string): void => {
    for (const place of part) if (ids[place]) swept.missed.set(ids[place], reason);
  };

  let size = Math.min(places.length, most);
  let passedOver = 0;
  let reason = "GitHub failed one query after another.";

  while (places.length > 0 && passedOver < MOST_PASSED_OVER) {
    const part = places.slice(0, size);
    const [pulls, repos] = [within(pullIds, part), within(repoIds, part)];

    try {
      await ask(pulls, repos);
      places.splice(0, size);
      if (passedOver > 0) size = most;
      passedOver = 0;
    } catch (error) {
      if (!dependsOnQuery(error)) {
        reason = messageOf(error);
        break;
      }

      swept.halved = part.length > 1 || undefined;
      size = Math.ceil(part.length / 2);
      if (part.length > 1) continue;

      // A place holds a pull request and a repository, and only one of them may be at fault.
      const isPair = pulls.length > 0 && repos.length > 0;
      const failed = (): Promise<void> => Promise.reject(error);
      await (isPair ? ask(pulls, []) : failed()).catch((alone: unknown) => miss(pullIds, pulls, messageOf(alone)));
      await (isPair ? ask([], repos) : failed()).catch((alone: unknown) => miss(repoIds, repos, messageOf(alone)));

      // Its neighbours are likely to fail too, being of the same repository, so the rest are taken from the other end.
      places.shift();
      places.reverse();
      passedOver++;
    }
  }

  miss(pullIds, places, reason);
  miss(repoIds, places, reason);
  return swept;
}

/** Whether a query about less, or about something else, could succeed. */
function dependsOnQuery(error: unknown): boolean {
  if (isProblem(error, "forbidden")) return error.githubStatus === undefined;

  return isProblem(error, "outage") && error.githubStatus !== UNAVAILABLE;
}

const OPEN_PULLS = `query OpenPulls($repo: ID!, $after: String) {
  node(id: $repo) { ... on Repository {
    list: pullRequests(first: 100, after: $after, states: [OPEN]) { ${PAGE_INFO} nodes { ${LISTED} } }
  } }
}`;

export function listOpenPulls(github: GitHub, repo: RepoRef): Promise<Listed[]> {
  return graphqlList(github, OPEN_PULLS, { repo: repo.nodeId }, listed);
}
