import { Refusal } from "../errors.ts";
import { type App, type Installation, type Repo, type Role, roles, type Token } from "../state/records.ts";
import type { World } from "../state/world.ts";

/** A person's own token has no app; an App's user token has no installation; an App's JWT has no token. */
export type Caller = { login: string; token?: Token; app?: App; installation?: Installation; isWorker?: boolean };

/** An App permission, such as `contents:write`. `issues|pull_requests:write` is met by either. */
export type Need = `${string}:${"read" | "write"}`;

export const notForIntegrations = (): Refusal => new Refusal(403, "Resource not accessible by integration");
export const atLeast = (role: Role, needed: Role): boolean => roles.indexOf(role) >= roles.indexOf(needed);

export const covers = (installation: Installation, repo: Repo): boolean =>
  installation.account === repo.owner && (installation.repoIds?.includes(repo.id) ?? true);

export function installationOn(world: World, app: App, repo: Repo): Installation | undefined {
  return world.db.installations.of(repo.owner).find((each) => each.appId === app.id && covers(each, repo));
}

/** The role that someone was given, leaving aside that anyone can read a public repository. */
export function grantedRole(world: World, login: string, repo: Repo): Role {
  if (login === repo.owner || world.account(repo.owner).members[login] === "admin") return "admin";
  return repo.collaborators[login] ?? "none";
}

export function roleOf(world: World, login: string, repo: Repo): Role {
  const role = grantedRole(world, login, repo);
  return role === "none" && !repo.private ? "read" : role;
}

/** Those that the caller was given a role in, which leaves out what is merely public. */
export function grantedRepos(world: World, caller: Caller, repos: Repo[]): Repo[] {
  return repos.filter((repo) => grantedRole(world, caller.login, repo) !== "none" && canSee(world, caller, repo));
}

export function associationOf(world: World, login: string, repo: Repo): string {
  if (login === repo.owner) return "OWNER";
  if (world.account(repo.owner).members[login]) return "MEMBER";
  return repo.collaborators[login] ? "COLLABORATOR" : "NONE";
}

/** Why an organisation refuses a caller everything, even what is public. */
export function barrierOf(world: World, { login, isWorker }: Caller, owner: string): Refusal | undefined {
  const { shutsOutWorker, withoutSso } = world.account(owner);
  if (isWorker && shutsOutWorker) {
    return new Refusal(
      403,
      `Although you appear to have the correct authorization credentials, the \`${owner}\` organization has an IP allow list enabled, and your IP address is not permitted to access this resource.`,
    );
  }

  return withoutSso?.includes(login)
    ? new Refusal(403, "Resource protected by organization SAML enforcement. You must grant your token access to it.")
    : undefined;
}

/** A classic token's scopes. Any other token has permissions instead. */
export function scopesOf({ token }: Caller): string[] | undefined {
  return token?.secret.startsWith("ghp_")
    ? (token.scopes ?? ["admin:org", "delete_repo", "repo", "workflow"])
    : undefined;
}

function scopesCover(caller: Caller, repo: Repo): boolean {
  return scopesOf(caller)?.some((scope) => scope === "repo" || (scope === "public_repo" && !repo.private)) ?? true;
}

function appReaches(world: World, { app, token }: Caller, repo: Repo): boolean {
  if (!app) return token?.repoIds?.includes(repo.id) ?? true;
  const installation = installationOn(world, app, repo);
  if (!token || !installation || installation.suspended) return false;
  return (token.installationId ?? installation.id) === installation.id && (token.repoIds?.includes(repo.id) ?? true);
}

export function canSee(world: World, caller: Caller, repo: Repo): boolean {
  if (barrierOf(world, caller, repo.owner)) return false;
  if (!repo.private) return true;
  if (!appReaches(world, caller, repo) || !scopesCover(caller, repo)) return false;
  return caller.installation !== undefined || roleOf(world, caller.login, repo) !== "none";
}

export function appMay(world: World, caller: Caller, repo: Repo, need: Need): boolean {
  const granted = caller.token?.permissions ?? caller.app?.permissions;
  if (!granted) return need.endsWith(":read") || scopesCover(caller, repo);

  const [names = "", level] = need.split(":");
  if (
    level === "read" &&
    (names === "metadata" || (!repo.private && !/administration|alerts|hooks|members/.test(names)))
  )
    return true;

  const isGranted = names.split("|").some((name) => granted[name] === "write" || granted[name] === level);
  return isGranted && appReaches(world, caller, repo);
}

function notForToken(caller: Caller): Refusal {
  if (caller.app) return notForIntegrations();
  return scopesOf(caller)
    ? new Refusal(404, "Not Found")
    : new Refusal(403, "Resource not accessible by personal access token");
}

/** An App needs the permission, a person needs the role, and an App's user token needs both. */
export function authorize(world: World, caller: Caller, repo: Repo, need: Need, role?: Role): void {
  const isWrite = need.endsWith(":write");
  if (!canSee(world, caller, repo)) throw barrierOf(world, caller, repo.owner) ?? new Refusal(404, "Not Found");
  if (!appMay(world, caller, repo, need)) throw notForToken(caller);
  if (isWrite && repo.archived && role !== "admin") throw new Refusal(403, "Repository was archived so is read-only.");

  const needed = role ?? (isWrite ? "write" : "read");
  if (caller.installation || atLeast(roleOf(world, caller.login, repo), needed)) return;
  if (needed === "admin" || need === "contents:write") throw new Refusal(404, "Not Found");
  throw new Refusal(403, "Must have push access to repository");
}
