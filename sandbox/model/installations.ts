import { installationJson } from "../json/accounts.ts";
import { repoNameJson } from "../json/repos.ts";
import type { App, Installation, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emitTo } from "../webhooks/emit.ts";
import { covers } from "./access.ts";

export const installedRepos = (world: World, installation: Installation): Repo[] =>
  world.db.repos.all().filter((repo) => covers(installation, repo));

/** An App hears of its own installations whatever it subscribes to. */
function tellApp(world: World, sender: string, installation: Installation, title: string, details: object): void {
  const targets = world.db.hooks
    .of(`app:${installation.appId}`)
    .map((hook) => ({ hook, installationId: installation.id }));
  emitTo(world, targets, title, { sender }, () => ({
    installation: installationJson(world, installation),
    ...details,
  }));
}

function announce(world: World, sender: string, installation: Installation, action: string): void {
  const repositories = installedRepos(world, installation).map(repoNameJson);
  tellApp(world, sender, installation, `installation.${action}`, { repositories });
}

function announceRepos(
  world: World,
  sender: string,
  installation: Installation,
  action: "added" | "removed",
  repos: Repo[],
): void {
  if (repos.length === 0) return;
  tellApp(world, sender, installation, `installation_repositories.${action}`, {
    repository_selection: installation.repoIds ? "selected" : "all",
    repositories_added: action === "added" ? repos.map(repoNameJson) : [],
    repositories_removed: action === "removed" ? repos.map(repoNameJson) : [],
    requester: null,
  });
}

const covering = (world: World, repo: Repo): Installation[] =>
  world.db.installations.of(repo.owner).filter((installation) => covers(installation, repo));

export function announceNewRepo(world: World, sender: string, repo: Repo): void {
  for (const installation of covering(world, repo)) announceRepos(world, sender, installation, "added", [repo]);
}

export function announceLostRepo(world: World, sender: string, repo: Repo): void {
  for (const installation of covering(world, repo)) announceRepos(world, sender, installation, "removed", [repo]);
}

export function selectRepos(
  world: World,
  sender: string,
  installation: Installation,
  repoIds: number[] | undefined,
): void {
  const before = new Set(installedRepos(world, installation));
  world.db.installations.update(installation, { repoIds });
  const after = new Set(installedRepos(world, installation));

  announceRepos(world, sender, installation, "added", [...after.difference(before)]);
  announceRepos(world, sender, installation, "removed", [...before.difference(after)]);
}

export function install(world: World, sender: string, app: App, account: string, repoIds?: number[]): Installation {
  const existing = world.db.installations.of(account).find(({ appId }) => appId === app.id);
  if (existing) {
    selectRepos(world, sender, existing, repoIds);
    return existing;
  }

  const installation = world.db.installations.add({ appId: app.id, account, repoIds, createdAt: world.stamp() });
  announce(world, sender, installation, "created");
  return installation;
}

export function uninstall(world: World, sender: string, installation: Installation): void {
  world.db.installations.remove(installation);
  announce(world, sender, installation, "deleted");
}

export function setSuspended(world: World, sender: string, installation: Installation, isSuspended: boolean): void {
  world.db.installations.update(installation, {
    suspended: isSuspended ? { at: world.stamp(), by: sender } : undefined,
  });
  announce(world, sender, installation, isSuspended ? "suspend" : "unsuspend");
}
