import type { Account, App, Installation, Team } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { nodeId } from "./ids.ts";

/** Expands `["issues{/number}"]` to `{ issues_url: "<base>/issues{/number}" }`; `name=path` where they differ. */
export function urls(base: string, specs: string[]): Record<string, string> {
  return Object.fromEntries(
    specs.map((spec) => {
      const [name = "", path = spec] = spec.split("=");
      return [`${name.replace(/[/{].*/, "")}_url`, `${base}/${path}`];
    }),
  );
}

export const emailOf = ({ id, login }: Account): string => `${id}+${login}@users.noreply.github.com`;
export const avatarUrl = (world: World, { id }: Account): string => `${world.url}/avatars/${id}`;

const userLinks = [
  "followers",
  "following{/other_user}",
  "gists{/gist_id}",
  "starred{/owner}{/repo}",
  "subscriptions",
  "organizations=orgs",
  "repos",
  "events{/privacy}",
  "received_events",
];

export function userJson(world: World, name: string): object {
  const account = world.account(name);
  if (account.deleted) return userJson(world, "ghost");

  const { id, login, type } = account;
  const url = `${world.url}/users/${encodeURIComponent(login)}`;
  return {
    login,
    id,
    node_id: nodeId(type, id),
    type,
    site_admin: false,
    avatar_url: avatarUrl(world, account),
    gravatar_id: "",
    url,
    html_url: `${world.url}/${encodeURIComponent(login)}`,
    ...urls(url, userLinks),
  };
}

export function profileJson(world: World, { login, createdAt }: Account): object {
  return {
    ...userJson(world, login),
    name: null,
    company: null,
    blog: "",
    location: null,
    email: null,
    hireable: null,
    bio: null,
    public_repos: 0,
    public_gists: 0,
    followers: 0,
    following: 0,
    created_at: createdAt,
    updated_at: createdAt,
  };
}

export function orgJson(world: World, login: string): object {
  const org = world.account(login);
  const url = `${world.url}/orgs/${login}`;
  return {
    login,
    id: org.id,
    node_id: nodeId("Organization", org.id),
    url,
    avatar_url: avatarUrl(world, org),
    description: null,
    ...urls(url, ["repos", "events", "hooks", "issues", "members{/member}", "public_members{/member}"]),
  };
}

export function membershipJson(world: World, org: Account, login: string): object {
  return {
    url: `${world.url}/orgs/${org.login}/memberships/${login}`,
    state: "active",
    role: org.members[login],
    organization_url: `${world.url}/orgs/${org.login}`,
    organization: orgJson(world, org.login),
    user: userJson(world, login),
  };
}

export function teamJson(world: World, { id, org, slug }: Team): object {
  const url = `${world.url}/orgs/${org}/teams/${slug}`;
  return {
    id,
    node_id: nodeId("Team", id),
    name: slug,
    slug,
    type: "organization",
    description: null,
    privacy: "closed",
    permission: "pull",
    parent: null,
    url,
    html_url: url,
    ...urls(url, ["members{/member}", "repositories=repos"]),
  };
}

export function appJson(world: World, app: App): object {
  const { id, slug, name, permissions, events } = app;
  return {
    id,
    slug,
    name,
    permissions,
    events,
    node_id: nodeId("App", id),
    client_id: app.clientId,
    owner: userJson(world, app.owner),
    description: "",
    external_url: `${world.url}/apps/${slug}`,
    html_url: `${world.url}/apps/${slug}`,
    created_at: app.createdAt,
    updated_at: app.createdAt,
  };
}

export function installationJson(world: World, installation: Installation): object {
  const { id, suspended, createdAt } = installation;
  const app = world.db.apps.need(installation.appId);
  const account = world.account(installation.account);
  return {
    id,
    app_id: app.id,
    app_slug: app.slug,
    account: userJson(world, account.login),
    target_id: account.id,
    target_type: account.type,
    repository_selection: installation.repoIds ? "selected" : "all",
    permissions: app.permissions,
    events: app.events,
    single_file_name: null,
    access_tokens_url: `${world.url}/app/installations/${id}/access_tokens`,
    repositories_url: `${world.url}/installation/repositories`,
    html_url: `${world.url}/apps/${app.slug}/installations/new`,
    suspended_at: suspended?.at ?? null,
    suspended_by: suspended ? userJson(world, suspended.by) : null,
    created_at: createdAt,
    updated_at: createdAt,
  };
}
