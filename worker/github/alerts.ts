import { z } from "zod";
import { unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import type { Alert } from "../upgrades/rules/index.ts";
import { type GitHub, repoParams } from "./client.ts";
import { time } from "./graphql.ts";

const MAX_PAGES = 10;

const alertsSchema = z.array(
  z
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
    })),
);

/** The open Dependabot alerts. This list pages by cursor. */
export async function readAlerts(github: GitHub, repo: RepoRef): Promise<Alert[] | "unreadable"> {
  const alerts: Alert[] = [];
  let next: Record<string, string> = {};

  for (let page = 0; page < MAX_PAGES; page++) {
    const params = { ...next, ...repoParams(repo), state: "open", per_page: 100 };
    const response = await unless(
      ["forbidden", "not-found"],
      github.request("GET /repos/{owner}/{repo}/dependabot/alerts", params),
    );
    const found = alertsSchema.safeParse(response?.data).data;
    if (!found) break;
    alerts.push(...found);

    const link = /<([^>]+)>; rel="next"/.exec(response?.headers.link ?? "")?.[1];
    if (!link) return alerts;
    next = Object.fromEntries(new URL(link).searchParams);
  }

  return "unreadable";
}
