import { manifest } from "../package.ts";
import { EVENTS, PERMISSIONS } from "./needs.ts";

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
