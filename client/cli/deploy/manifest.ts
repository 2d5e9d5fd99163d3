import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { manifest, packageRoot } from "../package.ts";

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

const LONGEST_NAME = 34;

export interface NewApp {
  githubUrl: string;
  workerName: string;
  workerUrl: string;
  org?: string;
}

/** An App's name is unique on all of GitHub, whose page lets the person change this one. */
export function appManifest({ workerName, workerUrl, org }: NewApp, redirectUrl: string): object {
  return {
    name: (org ? `${workerName}-${org}` : workerName).slice(0, LONGEST_NAME),
    description: manifest.description,
    url: workerUrl,
    public: false,
    hook_attributes: { url: `${workerUrl}/webhook`, active: true },
    callback_urls: [`${workerUrl}/sign-in/callback`],
    setup_url: `${workerUrl}/`,
    redirect_url: redirectUrl,
    default_permissions: PERMISSIONS,
    default_events: EVENTS,
  };
}

/** Where a manifest is posted. Without an organisation, the App is the person's own. */
export function creationUrl({ githubUrl, org }: NewApp, state: string): string {
  const owner = org ? `/organizations/${encodeURIComponent(org)}` : "";

  return `${githubUrl}${owner}/settings/apps/new?state=${state}`;
}
