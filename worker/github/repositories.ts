import { z } from "zod";
import { isBarrier, isProblem } from "../problem.ts";
import type { Permission } from "../rules/agent.ts";
import { batches } from "../rules/lists.ts";
import type { RepoRef } from "../rules/reference.ts";
import type { Actor } from "../rules/snapshot.ts";
import { allPages, type GitHub, PAGE_SIZE, repoParams } from "./client.ts";
import { restActor } from "./entries.ts";
import { graphql, maybe } from "./graphql.ts";

export const REPOSITORY = `
  id databaseId nameWithOwner
  owner { ... on User { databaseId } ... on Organization { databaseId } }
  defaultBranchRef { name target { oid } }`;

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

/** The access of the client's user to a repository; nothing, where the token cannot see it. A barrier is thrown. */
export async function readAccess(github: GitHub, name: string): Promise<Access | undefined> {
  try {
    return accessOf((await github.request("GET /repos/{owner}/{repo}", repoParams({ name }))).data);
  } catch (error) {
    if (isBarrier(error) || !isProblem(error, "not-found", "forbidden")) throw error;
    return undefined;
  }
}

const PUSHABLE = `query Pushable($ids: [ID!]!) {
  nodes(ids: $ids) { ... on Repository { databaseId nameWithOwner viewerPermission isPrivate isArchived } }
}`;

const pushableSchema = z.object({
  nodes: z.array(
    maybe(
      z.object({
        databaseId: z.number(),
        nameWithOwner: z.string(),
        viewerPermission: maybe(z.string()),
        isPrivate: z.boolean(),
        isArchived: z.boolean(),
      }),
    ),
  ),
});

const pushLevels: Record<string, Permission> = { ADMIN: "admin", MAINTAIN: "maintain", WRITE: "push" };

/** Those of the repositories that still have their name, and that the client's user may push to. */
export async function readPushable(github: GitHub, repos: RepoRef[]): Promise<Access[]> {
  const pushable: Access[] = [];

  for (const asked of batches(repos, PAGE_SIZE)) {
    const { nodes } = await graphql(github, PUSHABLE, { ids: asked.map(({ nodeId }) => nodeId) }, pushableSchema);

    for (const repo of asked) {
      const found = nodes.find((node) => node?.databaseId === repo.id && node.nameWithOwner === repo.name);
      const permission = pushLevels[found?.viewerPermission ?? ""];
      if (found && permission)
        pushable.push({ repo, permission, private: found.isPrivate, archived: found.isArchived });
    }
  }

  return pushable;
}

/** Every repository that the token's user owns, works on or reaches through an organisation. */
export async function listAccess(github: GitHub): Promise<Access[]> {
  const { items } = await allPages(
    async (page) => (await github.request("GET /user/repos", page)).data.map(accessOf),
    50,
  );

  return items;
}

function accessOf(repo: {
  permissions?: Partial<Record<Permission, boolean>>;
  private: boolean;
  archived: boolean;
}): Access {
  const permission = (["admin", "maintain", "push"] as const).find((level) => repo.permissions?.[level]) ?? "read";

  return { repo: restRepoSchema.parse(repo), permission, private: repo.private, archived: repo.archived };
}

/** The open pull requests from a branch. `owner` is that of the repository which holds the branch. */
export async function findPulls(github: GitHub, repo: RepoRef, owner: string, branch: string): Promise<number[]> {
  const head = `${owner}:${branch}`;
  const { data } = await github.request("GET /repos/{owner}/{repo}/pulls", {
    ...repoParams(repo),
    head,
    state: "open",
  });

  return data.map(({ number }) => number);
}

export async function readUser(github: GitHub): Promise<Actor> {
  return restActor((await github.request("GET /user")).data);
}
