import { unless } from "../../core/problem.ts";
import { SECOND } from "../../core/time.ts";
import type { Quota } from "../../doctor/rules/budget.ts";
import type { GitHub } from "../client.ts";

/** Asking costs nothing. Enterprise Server answers 404 where it sets no limits. */
export async function readQuotas(github: GitHub): Promise<Quota[]> {
  const resources = (await unless(["not-found"], github.request("GET /rate_limit")))?.data.resources;
  const byUnit = { "REST requests": resources?.core, "GraphQL points": resources?.graphql };

  return Object.entries(byUnit).flatMap(([unit, quota]) =>
    quota ? [{ unit, limit: quota.limit, remaining: quota.remaining, resetAt: quota.reset * SECOND }] : [],
  );
}
