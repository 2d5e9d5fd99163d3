import type { Resource } from "./budget.ts";
import { found } from "./errors.ts";
import { createAccount, createUser, deleteUser } from "./model/accounts.ts";
import { type AlertReport, openAlert } from "./model/alerts.ts";
import { protectionFor } from "./model/branch-rules.ts";
import { issueUserToken, revokeGrant } from "./model/grants.ts";
import { install } from "./model/installations.ts";
import { issueToken } from "./model/tokens.ts";
import { type Runner, runner } from "./runner.ts";
import { appSlug, seedBot } from "./seed.ts";
import type { App, Permissions, Token } from "./state/records.ts";
import type { World } from "./state/world.ts";

/** What happens on GitHub without anyone calling its API. An omitted `slug` means the seeded App. */
export type Controls = Runner & {
  /** A login's lasting token, or "" once the account is deleted. `renovate[bot]` has one too. */
  tokenOf(login: string): string;
  /** Returns the new user's token. */
  addUser(login: string): string;
  deleteUser(login: string): void;
  /** Returns a classic token of theirs. */
  addToken(login: string, scopes: string[]): string;
  /** Returns a fine-grained token of theirs, for all their repositories. */
  addFineGrainedToken(login: string, permissions: Permissions): string;
  /** Changes what a personal token may do, as its settings page can. Its secret stays. */
  editToken(secret: string, changes: Pick<Token, "scopes" | "permissions" | "repoIds">): void;
  /** Installs an App that only `acme` can see, as an in-house CI is. It acts as `<name>[bot]`. */
  addPrivateApp(name: string): void;
  addOrg(login: string, owner: string): void;
  /** GraphQL then refuses outsiders the organisation's forks and pull requests, where another's lead to them. */
  enableIpAllowList(org: string): void;
  /** The organisation's IP allow list then refuses the Worker, under any token. */
  shutOutWorker(org: string): void;
  /** The organisation's single sign-on then refuses all of that person's tokens. */
  endSsoSession(org: string, login: string): void;
  /** On the free plan, a private repository has no rulesets and no branch protection. */
  setFreePlan(org: string, isFree: boolean): void;
  /** Makes a branch's classic protection cover a pattern, as the settings page can and REST cannot. */
  setProtectionPattern(repo: string, branch: string, pattern: string): void;
  /** Opens a Dependabot alert in `owner/name`, and returns its number. */
  openAlert(repo: string, alert: AlertReport): number;
  /** Installs an App on an account, for all its repositories or the named ones, and returns the installation's id. */
  install(account: string, repos?: string[], slug?: string): number;
  /** Changes an App's permissions; `undefined` takes one away. Tokens already issued keep theirs. */
  setPermissions(changes: Record<string, "read" | "write" | undefined>, slug?: string): void;
  /** Subscribes an App to events, or with `false` unsubscribes it. */
  setEvents(changes: Record<string, boolean>, slug?: string): void;
  /** The tokens that the OAuth flow would end in. */
  authorize(login: string, slug?: string): { accessToken: string; refreshToken: string };
  revokeAuthorization(login: string, slug?: string): void;
  /** Spends one budget until its reset: a person's, or the seeded App's on an organisation. */
  spendBudget(account: string, resource: Resource): void;
};

export function controls(world: World): Controls {
  const { accounts, apps, hooks, tokens } = world.db;
  const appOf = (slug = appSlug): App => found(apps.of(slug)[0], `No App ${slug}`);
  const repoId = (name: string): number => found(world.findRepo(name), `No repository ${name}`).id;

  return {
    ...runner(world),
    tokenOf: (login) => tokens.all().find((token) => token.login === login && !token.expiresAt)?.secret ?? "",
    addUser: (login) => createUser(world, login),
    deleteUser: (login) => deleteUser(world, login),
    addToken: (login, scopes) => issueToken(world, "ghp_", { login, scopes }).secret,
    addFineGrainedToken: (login, permissions) => issueToken(world, "github_pat_", { login, permissions }).secret,
    editToken: (secret, changes) => void tokens.update(found(tokens.of(secret)[0]), changes),
    addPrivateApp: (name) => seedBot(world, name, false),
    enableIpAllowList: (org) => void accounts.update(world.account(org), { hasIpAllowList: true }),
    shutOutWorker: (org) => void accounts.update(world.account(org), { shutsOutWorker: true }),
    endSsoSession: (org, login) =>
      void accounts.update(world.account(org), { withoutSso: [...(world.account(org).withoutSso ?? []), login] }),
    addOrg: (login, owner) =>
      void accounts.update(createAccount(world, login, "Organization"), { members: { [owner]: "admin" } }),
    setFreePlan: (org, freePlan) => void accounts.update(world.account(org), { freePlan }),
    openAlert: (repo, alert) => openAlert(world, world.db.repos.need(repoId(repo)), alert).number,
    install: (account, repos, slug) =>
      install(
        world,
        "alice",
        appOf(slug),
        account,
        repos?.map((name) => repoId(`${account}/${name}`)),
      ).id,
    revokeAuthorization: (login, slug) => revokeGrant(world, appOf(slug), login),

    spendBudget(login, resource) {
      const isOrg = world.account(login).type === "Organization";
      const installation = world.db.installations.of(login).find(({ appId }) => isOrg && appId === appOf().id);
      const budget = world.budgets.of({ login, installation }, resource, world.now());
      budget.used = budget.limit;
    },

    setProtectionPattern(repo, branch, pattern) {
      const protection = found(protectionFor(world, world.db.repos.need(repoId(repo)), branch));
      world.db.protections.update(protection, { branch: pattern });
    },

    setPermissions(changes, slug) {
      const permissions: Permissions = {};
      for (const [name, level] of Object.entries({ ...appOf(slug).permissions, ...changes }))
        if (level) permissions[name] = level;
      apps.update(appOf(slug), { permissions });
    },

    setEvents(changes, slug) {
      const app = appOf(slug);
      const events = [...new Set([...app.events, ...Object.keys(changes)])].filter((name) => changes[name] ?? true);
      apps.update(app, { events });
      hooks.update(found(hooks.of(`app:${app.id}`)[0]), { events });
    },

    authorize(login, slug) {
      const { secret, refresh } = issueUserToken(world, appOf(slug), login);
      return { accessToken: secret, refreshToken: found(refresh).secret };
    },
  };
}
