import type { App, Code, Token } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emitTo } from "../webhooks/emit.ts";
import { hourMs, issueToken, newSecret } from "./tokens.ts";

export const userTokenLifeMs = 8 * hourMs;
export const refreshTokenLifeMs = 184 * 24 * hourMs;

export function issueCode(world: World, lifeMs: number, fields: Omit<Code, "id" | "secret" | "expiresAt">): string {
  return world.db.codes.add({ ...fields, secret: newSecret(""), expiresAt: world.now() + lifeMs }).secret;
}

export function spendCode(world: World, secret: string): Code | undefined {
  const [code] = world.db.codes.of(secret);
  if (code) world.db.codes.remove(code);
  return code && code.expiresAt > world.now() ? code : undefined;
}

export function issueUserToken(world: World, app: App, login: string): Token {
  const refresh = { secret: newSecret("ghr_"), expiresAt: world.now() + refreshTokenLifeMs };
  return issueToken(world, "ghu_", { login, appId: app.id, expiresAt: world.now() + userTokenLifeMs, refresh });
}

/** Both old tokens die. */
export function refreshUserToken(world: World, app: App, secret: string): Token | undefined {
  const old = world.db.tokens
    .all()
    .find(({ appId, refresh }) => appId === app.id && refresh?.secret === secret && refresh.expiresAt > world.now());
  if (!old) return undefined;

  world.db.tokens.remove(old);
  return issueUserToken(world, app, old.login);
}

export function revokeGrant(world: World, app: App, login: string): void {
  const { tokens, hooks } = world.db;
  for (const token of tokens.all()) if (token.appId === app.id && token.login === login) tokens.remove(token);

  const targets = hooks.of(`app:${app.id}`).map((hook) => ({ hook }));
  emitTo(world, targets, "github_app_authorization.revoked", { sender: login }, () => ({}));
}
