import { createPublicKey, randomBytes, randomInt } from "node:crypto";
import { decodeJwt, jwtVerify } from "jose";
import { Refusal } from "../errors.ts";
import type { App, Token } from "../state/records.ts";
import type { World } from "../state/world.ts";
import type { Caller } from "./access.ts";

export const hourMs = 3_600_000;
const longestJwtSeconds = 600;

export const botOf = (app: App): string => `${app.slug}[bot]`;

/** Lengths vary, since GitHub promises none. */
export const newSecret = (prefix: string): string => prefix + randomBytes(randomInt(18, 40)).toString("hex");

export function issueToken(world: World, prefix: string, fields: Omit<Token, "id" | "secret">): Token {
  return world.db.tokens.add({ ...fields, secret: newSecret(prefix) });
}

/** A JWT is judged by the real clock: moving the sandbox's ages what it issued, not the App's own watch. */
async function verifyJwt(world: World, jwt: string): Promise<Caller> {
  try {
    const issuer = String(decodeJwt(jwt).iss);
    const app = world.db.apps.all().find(({ id, clientId }) => issuer === String(id) || issuer === clientId);
    if (!app) throw new Error("no App has this issuer");

    const options = { algorithms: ["RS256"], requiredClaims: ["iat", "exp"], currentDate: new Date(world.now()) };
    const { exp = 0 } = (await jwtVerify(jwt, createPublicKey(app.privateKey), options)).payload;
    if (exp > world.now() / 1000 + longestJwtSeconds) throw new Error("'exp' is too far in the future");
    return { login: botOf(app), app };
  } catch (error) {
    throw new Refusal(401, `A JSON web token could not be decoded: ${error instanceof Error ? error.message : error}`);
  }
}

export async function authenticate(world: World, authorization: string | undefined): Promise<Caller> {
  const [scheme = "", value] = authorization?.split(/ +/) ?? [];
  if (!value) throw new Refusal(401, "Requires authentication");

  const isBasic = scheme.toLowerCase() === "basic";
  if (!isBasic && value.split(".").length === 3) return verifyJwt(world, value);

  const secrets = isBasic ? Buffer.from(value, "base64").toString().split(":") : [value];
  const [token] = secrets.flatMap((secret) => world.db.tokens.of(secret));
  if (!token || (token.expiresAt ?? Infinity) <= world.now()) throw new Refusal(401, "Bad credentials");

  const installation = world.db.installations.get(token.installationId);
  if (token.installationId && !installation) throw new Refusal(401, "Bad credentials");
  if (installation?.suspended) throw new Refusal(403, "This installation has been suspended");
  return { login: token.login, token, app: world.db.apps.get(token.appId), installation };
}
