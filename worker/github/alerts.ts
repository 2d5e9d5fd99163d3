import { z } from "zod";
import { unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import type { Alert } from "../upgrades/rules/alerts.ts";
import { type GitHub, repoParams } from "./client.ts";
import { time } from "./graphql.ts";
import { restList } from "./paging.ts";

const alertSchema = z
  .object({
    created_at: time,
    security_vulnerability: z.object({
      package: z.object({ ecosystem: z.string(), name: z.string() }),
      vulnerable_version_range: z.string(),
    }),
  })
  .transform<Alert>(({ created_at, security_vulnerability: found }) => ({
    ...found.package,
    vulnerableRange: found.vulnerable_version_range,
    createdAt: created_at,
  }));

/** The open Dependabot alerts. */
export async function readAlerts(github: GitHub, repo: RepoRef): Promise<Alert[] | "unreadable"> {
  const route = "GET /repos/{owner}/{repo}/dependabot/alerts";
  const listing = restList(
    async (page) => {
      const { data, headers } = await github.request(route, { ...repoParams(repo), state: "open", ...page });
      return { data: data.map((alert) => alertSchema.safeParse(alert).data), headers };
    },
    { maxPages: 10 },
  );

  const found = await unless(["forbidden", "not-found"], listing);
  return found && !found.truncated && found.items.every((alert) => alert !== undefined) ? found.items : "unreadable";
}
