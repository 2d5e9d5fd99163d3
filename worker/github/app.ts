import { createPrivateKey } from "node:crypto";
import { type JWK, SignJWT } from "jose";
import type { Config } from "../core/config.ts";
import { Problem, unless } from "../core/problem.ts";
import { SECOND } from "../core/time.ts";
import { connect, type GitHub, repoParams } from "./client.ts";

/** A client that speaks as the App itself, rather than as one of its installations. */
export function asApp(config: Config): GitHub {
  return connect(config, { permit: async () => ({ token: await signAppToken(config) }) });
}

/** GitHub hands out PKCS#1 keys, which WebCrypto cannot import and node:crypto can. */
function importKey(pem: string): JWK {
  try {
    return createPrivateKey(pem).export({ format: "jwk" });
  } catch {
    const advice = "Store the whole file with `wrangler secret put GITHUB_APP_PRIVATE_KEY < key.pem`.";
    throw new Problem("unconfigured", `GITHUB_APP_PRIVATE_KEY is not a PEM key. ${advice}`);
  }
}

async function signAppToken({ GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY }: Config): Promise<string> {
  if (!GITHUB_APP_ID || !GITHUB_APP_PRIVATE_KEY) throw new Problem("unconfigured", "No GitHub App is configured.");

  const key = importKey(GITHUB_APP_PRIVATE_KEY);
  const now = Math.floor(Date.now() / SECOND);

  return new SignJWT()
    .setProtectedHeader({ alg: "RS256" })
    .setIssuer(String(GITHUB_APP_ID))
    .setIssuedAt(now - 60)
    .setExpirationTime(now + 480)
    .sign(key);
}

/** The installation that covers a repository, if one does. */
export async function findInstallation(
  config: Config,
  name: string,
): Promise<{ id: number; ownerId: number } | undefined> {
  const request = asApp(config).request("GET /repos/{owner}/{repo}/installation", repoParams({ name }));
  const data = (await unless(["not-found"], request))?.data;

  return data && !data.suspended_at ? { id: data.id, ownerId: data.target_id } : undefined;
}

/** `selected` is whether the installation has some of its owner's repositories, rather than all. */
export async function mintToken(
  config: Config,
  id: number,
): Promise<{ token: string; expiresAt: number; selected: boolean }> {
  const { data } = await asApp(config).request("POST /app/installations/{installation_id}/access_tokens", {
    installation_id: id,
  });

  return {
    token: data.token,
    expiresAt: Date.parse(data.expires_at),
    selected: data.repository_selection === "selected",
  };
}
