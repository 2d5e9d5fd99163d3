import { z } from "zod";
import { type Config, githubUrl } from "../../core/config.ts";
import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { AppFacts, InstallationFacts } from "../../doctor/rules/grants.ts";
import { asApp } from "../app.ts";
import { repoParams } from "../client.ts";

const accountSchema = z.object({ login: z.string().default(""), type: z.string().optional() });
const grantsSchema = z.object({ permissions: z.record(z.string(), z.string()), events: z.array(z.string()) });

const appSchema = grantsSchema.extend({
  slug: z.string(),
  html_url: z.string(),
  owner: accountSchema,
  installations_count: z.number(),
});

const installationSchema = grantsSchema.extend({
  account: accountSchema,
  html_url: z.string(),
  suspended_at: z.string().nullable(),
});

export async function readApp(config: Config): Promise<AppFacts> {
  const { data } = await asApp(config).request("GET /app");
  const { slug, owner, permissions, events, html_url, installations_count } = appSchema.parse(data);
  const home = owner.type === "Organization" ? `/organizations/${owner.login}` : "";

  return {
    slug,
    permissions,
    events,
    installations: installations_count,
    settingsUrl: `${githubUrl(config).origin}${home}/settings/apps/${slug}`,
    installUrl: `${html_url}/installations/new`,
  };
}

export async function readInstallation(config: Config, repo: RepoRef): Promise<InstallationFacts> {
  const { data } = await asApp(config).request("GET /repos/{owner}/{repo}/installation", repoParams(repo));
  const { account, permissions, events, html_url, suspended_at } = installationSchema.parse(data);

  return {
    account: account.login,
    onOrganization: account.type === "Organization",
    permissions,
    events,
    suspended: suspended_at !== null,
    settingsUrl: html_url,
  };
}

export async function readAppHookUrl(config: Config): Promise<string | undefined> {
  return (await unless(["not-found"], asApp(config).request("GET /app/hook/config")))?.data.url;
}
