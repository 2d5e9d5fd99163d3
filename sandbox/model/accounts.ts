import { generateKeyPair } from "node:crypto";
import { promisify } from "node:util";
import { invalidField } from "../errors.ts";
import type { Account, App, Hook } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { botOf, issueToken, newSecret } from "./tokens.ts";

type AppFields = Omit<App, "id" | "slug" | "clientId" | "clientSecret" | "createdAt">;

export const slugOf = (name: string): string =>
  name
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, "-")
    .replaceAll(/^-|-$/g, "");

export function createAccount(world: World, login: string, type: Account["type"]): Account {
  if (world.db.accounts.of(login.toLowerCase()).length > 0) throw invalidField(type, "login", "already_exists");
  return world.db.accounts.add({ login, type, members: {}, createdAt: world.stamp() });
}

/** Returns the new user's token. */
export function createUser(world: World, login: string): string {
  createAccount(world, login, "User");
  return issueToken(world, "ghp_", { login }).secret;
}

export function deleteUser(world: World, login: string): void {
  world.db.accounts.update(world.account(login), { deleted: true });
  for (const token of world.db.tokens.all()) if (token.login === login) world.db.tokens.remove(token);
}

export async function newPrivateKey(): Promise<string> {
  const { privateKey } = await promisify(generateKeyPair)("rsa", { modulusLength: 2048 });
  return privateKey.export({ type: "pkcs1", format: "pem" }).toString();
}

export function createApp(
  world: World,
  fields: AppFields,
  hook: Partial<Pick<Hook, "url" | "secret" | "active">> = {},
): App {
  const slug = slugOf(fields.name);
  if (world.db.apps.of(slug).length > 0) throw invalidField("Integration", "name", "already_exists");

  const createdAt = world.stamp();
  const credentials = { clientId: newSecret("Iv23").slice(0, 20), clientSecret: newSecret("") };
  const app = world.db.apps.add({ ...fields, ...credentials, slug, createdAt });
  createAccount(world, botOf(app), "Bot");
  world.db.hooks.add({
    scope: `app:${app.id}`,
    contentType: "json",
    events: app.events,
    active: true,
    createdAt,
    ...hook,
  });
  return app;
}
