import { createAccount, createApp, createUser, newPrivateKey } from "./model/accounts.ts";
import { install } from "./model/installations.ts";
import { addReadme, createRepo } from "./model/repos.ts";
import { copilot } from "./model/review-requests.ts";
import { botOf, issueToken, newSecret } from "./model/tokens.ts";
import type { Permissions } from "./state/records.ts";
import type { World } from "./state/world.ts";

export const org = "acme";
export const appSlug = "pullwire";
export const people = ["alice", "bob", "carol", "mallory"] as const;

const grant = (level: "read" | "write", names: string): Permissions =>
  Object.fromEntries(names.split(" ").map((name) => [name, level]));

const appPermissions = {
  ...grant("read", "metadata administration statuses members vulnerability_alerts"),
  ...grant("write", "actions checks contents issues pull_requests workflows"),
};
const appEvents =
  `branch_protection_configuration branch_protection_rule check_run issue_comment member membership organization
  pull_request pull_request_review pull_request_review_comment pull_request_review_thread push repository
  repository_ruleset status team workflow_run`.split(/\s+/);
const botPermissions = {
  metadata: "read",
  ...grant("write", "actions checks contents issues pull_requests statuses workflows"),
} as const;

export function seedBot(world: World, name: string, isPublic = true): void {
  const app = createApp(world, {
    name,
    owner: org,
    public: isPublic,
    privateKey: "",
    callbackUrls: [],
    permissions: botPermissions,
    events: [],
  });
  issueToken(world, "ghs_", { login: botOf(app), appId: app.id, installationId: install(world, "alice", app, org).id });
}

export async function seed(world: World): Promise<void> {
  const privateKey = await newPrivateKey();
  const webhookSecret = newSecret("");

  for (const login of people) createUser(world, login);
  for (const login of ["ghost", "web-flow"]) createAccount(world, login, "User");
  for (const login of ["github-merge-queue[bot]", copilot]) createAccount(world, login, "Bot");
  const members = { alice: "admin", bob: "member", carol: "member", mallory: "member" } as const;
  world.db.accounts.update(createAccount(world, org, "Organization"), { members });
  world.db.teams.add({ org, slug: "maintainers", members: ["bob", "carol"] });

  const writers = { bob: "write", carol: "write" } as const;
  for (const [name, collaborators] of Object.entries({
    widgets: writers,
    gadgets: { ...writers, mallory: "write" } as const,
  })) {
    addReadme(world, "alice", createRepo(world, "alice", { owner: org, name, private: true, collaborators }));
  }

  for (const name of ["ci", "dependabot", "renovate", "github-actions"]) seedBot(world, name);
  const fields = {
    name: appSlug,
    owner: org,
    public: false,
    privateKey,
    callbackUrls: [],
    permissions: appPermissions,
    events: appEvents,
  };
  install(world, "alice", createApp(world, fields, { secret: webhookSecret }), org);
  world.db.settings.add({ webhookSecret, clockOffsetMs: 0 });
}
