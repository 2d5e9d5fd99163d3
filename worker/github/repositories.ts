import { z } from "zod";
import type { Permission } from "../core/agent.ts";
import type { Person } from "../core/people.ts";
import { isBarrier, isProblem, unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import type { Actor } from "../core/snapshot.ts";
import { type GitHub, repoParams } from "./client.ts";
import { restActor } from "./entries.ts";
import { graphql, maybe } from "./graphql.ts";
import { graphqlList, PAGE_INFO, PAGE_SIZE, readNodes, restList } from "./paging.ts";

const REPOSITORY_NAME = `
  id databaseId nameWithOwner
  owner { ... on User { databaseId } ... on Organization { databaseId } }`;

export const REPOSITORY = `${REPOSITORY_NAME} defaultBranchRef { name target { oid } }`;

export const repositoryShape = {
  id: z.string(),
  databaseId: z.number(),
  nameWithOwner: z.string(),
  owner: z.object({ databaseId: z.number() }),
  defaultBranchRef: maybe(z.object({ name: z.string(), target: z.object({ oid: z.string() }) })),
};

export function repoOf(node: z.infer<z.ZodObject<typeof repositoryShape>>): RepoRef {
  return { id: node.databaseId, nodeId: node.id, ownerId: node.owner.databaseId, name: node.nameWithOwner };
}

/** A repository as REST replies and webhooks give it. */
export const restRepoSchema: z.ZodType<RepoRef> = z
  .object({ id: z.number(), node_id: z.string(), full_name: z.string(), owner: z.object({ id: z.number() }) })
  .transform((repo) => ({ id: repo.id, nodeId: repo.node_id, ownerId: repo.owner.id, name: repo.full_name }));

export interface Access {
  repo: RepoRef;
  /** The role of the token's user. GitHub gives the same to a token that may only read. */
  permission: Permission;
  private?: boolean;
  archived?: boolean;
}

const LIMITS = { maxPages: 50 };

const ACCESS = `${REPOSITORY_NAME} viewerPermission isPrivate isArchived`;
const AFFILIATIONS = "[OWNER, COLLABORATOR, ORGANIZATION_MEMBER]";

const READ_ACCESS = `query Access($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${ACCESS} } }`;

const LIST_ACCESS = `query Accessible($after: String) { node: viewer {
  list: repositories(first: ${PAGE_SIZE}, after: $after, affiliations: ${AFFILIATIONS}, ownerAffiliations: ${AFFILIATIONS}) {
    ${PAGE_INFO} nodes { ${ACCESS} }
  }
} }`;

const pushLevels: Record<string, Permission> = { ADMIN: "admin", MAINTAIN: "maintain", WRITE: "push" };

const accessSchema = z
  .object({ ...repositoryShape, viewerPermission: maybe(z.string()), isPrivate: z.boolean(), isArchived: z.boolean() })
  .transform<Access>((node) => ({
    repo: repoOf(node),
    permission: pushLevels[node.viewerPermission ?? ""] ?? "read",
    private: node.isPrivate,
    archived: node.isArchived,
  }));

const readAccessSchema = z.object({ repository: maybe(accessSchema) });

/** The access of the client's user to a repository; nothing, where the token cannot see it. A barrier is thrown. */
export function readAccess(github: GitHub, name: string): Promise<Access | undefined> {
  return byEitherBudget(restAccess(github, name), async () => {
    const { repository } = await graphql(github, READ_ACCESS, repoParams({ name }), readAccessSchema);
    return repository;
  });
}

/** Agents can spend their person's REST budget, and their events must still come. So GraphQL is the fallback. */
async function byEitherBudget<T>(overRest: Promise<T>, overGraphql: () => Promise<T>): Promise<T> {
  try {
    return await overRest;
  } catch (error) {
    if (!isProblem(error, "rate-limited")) throw error;
    return overGraphql().catch((second: unknown) => {
      throw isProblem(second, "forbidden", "rate-limited") ? error : second;
    });
  }
}

async function restAccess(github: GitHub, name: string): Promise<Access | undefined> {
  try {
    return accessOf((await github.request("GET /repos/{owner}/{repo}", repoParams({ name }))).data);
  } catch (error) {
    if (isBarrier(error) || !isProblem(error, "not-found", "forbidden")) throw error;
    return undefined;
  }
}

const PUSHABLE = `query Pushable($ids: [ID!]!) { nodes(ids: $ids) { ... on Repository { ${ACCESS} } } }`;

/** Those of the repositories that still have their name, and that the client's user may push to. */
export async function readPushable(github: GitHub, repos: RepoRef[]): Promise<Access[]> {
  const ids = repos.map(({ nodeId }) => nodeId);
  const accesses = await readNodes(github, PUSHABLE, ids, accessSchema);

  return repos.flatMap(({ id, name }, index) => {
    const found = accesses[index];
    return found?.repo.id === id && found.repo.name === name && found.permission !== "read" ? found : [];
  });
}

/** Every repository that the token's user owns, works on or reaches through an organisation. */
export function listAccess(github: GitHub): Promise<Access[]> {
  const overRest = restList(async (page) => {
    const { data, headers } = await github.request("GET /user/repos", page);
    return { data: data.map(accessOf), headers };
  }, LIMITS);

  return byEitherBudget(
    overRest.then(({ items }) => items),
    async () =>
      (await graphqlList(github, LIST_ACCESS, {}, maybe(accessSchema), LIMITS)).flatMap((found) => found ?? []),
  );
}

function accessOf(repo: {
  permissions?: Partial<Record<Permission, boolean>>;
  private: boolean;
  archived: boolean;
}): Access {
  const permission = (["admin", "maintain", "push"] as const).find((level) => repo.permissions?.[level]) ?? "read";

  return { repo: restRepoSchema.parse(repo), permission, private: repo.private, archived: repo.archived };
}

export async function readUser(github: GitHub): Promise<Actor> {
  return restActor((await github.request("GET /user")).data);
}

/** Those with the maintain role come first, since an organisation's owners are admins of all its repositories. */
export async function listMaintainers(github: GitHub, repo: RepoRef): Promise<Person[]> {
  const params = { ...repoParams(repo), permission: "maintain" as const, per_page: PAGE_SIZE };
  const request = github.request("GET /repos/{owner}/{repo}/collaborators", params);
  const collaborators = (await unless(["forbidden", "not-found"], request))?.data ?? [];

  return collaborators
    .filter(({ permissions, type }) => permissions?.maintain && type === "User")
    .sort((left, right) => Number(left.permissions?.admin) - Number(right.permissions?.admin))
    .map(({ login, id }) => ({ login, userId: Number(id) }));
}
