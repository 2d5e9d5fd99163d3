import type { Config } from "../../config.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { asApp } from "../app.ts";
import { allPages, type GitHub } from "../client.ts";
import { restRepoSchema } from "../repositories.ts";

export interface Installed {
  id: number;
  ownerId: number;
  suspended: boolean;
}

export async function listInstallations(config: Config): Promise<Installed[]> {
  const github = asApp(config);
  const { items } = await allPages(async (page) => (await github.request("GET /app/installations", page)).data, 10);

  return items.map((found) => ({ id: found.id, ownerId: found.target_id, suspended: Boolean(found.suspended_at) }));
}

/** The repositories of the installation whose token the client has. */
export function listInstalledRepos(github: GitHub): Promise<{ items: RepoRef[]; truncated: boolean }> {
  return allPages(async (page) => {
    const { data } = await github.request("GET /installation/repositories", page);
    return data.repositories.map((repo) => restRepoSchema.parse(repo));
  }, 50);
}
