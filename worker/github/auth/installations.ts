import { z } from "zod";
import type { Config } from "../../core/config.ts";
import type { RepoRef } from "../../core/reference.ts";
import { asApp } from "../app.ts";
import type { GitHub } from "../client.ts";
import { graphql, maybe } from "../graphql.ts";
import { type Paging, type RestPage, restList } from "../paging.ts";
import { REPOSITORY, repoOf, repositoryShape, restRepoSchema } from "../repositories.ts";

export interface Installed {
  id: number;
  ownerId: number;
  suspended: boolean;
}

export async function listInstallations(config: Config): Promise<Installed[]> {
  const github = asApp(config);
  const { items } = await restList((page) => github.request("GET /app/installations", page), { maxPages: 10 });

  return items.map((found) => ({ id: found.id, ownerId: found.target_id, suspended: Boolean(found.suspended_at) }));
}

/** The repositories of the installation whose token the client has. */
export function listInstalledRepos(github: GitHub): Promise<{ items: RepoRef[]; truncated: boolean }> {
  const read = async (paging: Paging): Promise<RestPage<RepoRef>> => {
    const { data, headers } = await github.request("GET /installation/repositories", paging);
    return { data: z.array(restRepoSchema).parse(data.repositories), headers };
  };

  return restList(read, { maxPages: 50 });
}

const FIND = `query FindRepository($id: ID!) { node(id: $id) { ... on Repository { ${REPOSITORY} } } }`;
const findReply = z.object({ node: maybe(z.object(repositoryShape).transform(repoOf)) });

/** A repository under its present name and owner. Only its id is sure: its old name may be another's by now. */
export async function findRepository(github: GitHub, { nodeId }: RepoRef): Promise<RepoRef | undefined> {
  return (await graphql(github, FIND, { id: nodeId }, findReply)).node;
}
