import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { packageRoot } from "../package.ts";

const needsSchema = z.object({
  permissions: z.array(z.object({ name: z.string(), level: z.string(), events: z.array(z.string()) })),
  organizationEvents: z.array(z.string()),
});

/** The Worker that is being deployed states what it needs of GitHub, as wrangler.toml does of Cloudflare. */
const needs = needsSchema.parse(JSON.parse(readFileSync(join(packageRoot, "worker/doctor/rules/needs.json"), "utf8")));

export const PERMISSIONS: Record<string, string> = Object.fromEntries(
  needs.permissions.map(({ name, level }) => [name, level]),
);
export const EVENTS: string[] = needs.permissions.flatMap(({ events }) => events).toSorted();
/** A repository's webhook cannot send these. */
export const ORGANIZATION_EVENTS: string[] = needs.organizationEvents;
