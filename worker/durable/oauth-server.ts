import { OAuthAuthorizationServer, OAuthError } from "@cloudflare/workers-oauth-provider";
import { log } from "../log.ts";
import { SCOPES } from "../rules/agent.ts";
import { DAY, SECOND } from "../rules/time.ts";
import { type Pass, stillSignedIn } from "./agent-tokens.ts";
import type { Env } from "./env.ts";

/** The library's codes and tokens are `user:grant:secret`. */
const TOKEN_SHAPE = /^(\d{1,16}):([\w-]{1,64}):[\w-]{1,128}$/;

/** The library uses an execution context only in its other role, as a resource server. An object has none to give. */
interface OAuthServer extends Pick<OAuthAuthorizationServer<Env>, "getOAuthApi" | "validateToken"> {
  fetch(request: Request, env: Env, context?: ExecutionContext): Promise<Response>;
}

const servers = new Map<string, OAuthServer>();

export function resourceAt(origin: string): string {
  return `${origin}/mcp`;
}

export function grantOf(token: string): { userId: number; grantId: string } | undefined {
  const [, userId, grantId] = TOKEN_SHAPE.exec(token) ?? [];

  return grantId ? { userId: Number(userId), grantId } : undefined;
}

/**
 * OAuth for MCP hosts. A grant holds only a `Pass` for an agent, and the agent's account decides on every call. So
 * revoking takes effect at once, though the library's KV is only eventually consistent.
 */
export function oauthServer(origin: string): OAuthServer {
  const server = servers.get(origin) ?? createServer(origin);
  servers.set(origin, server);

  return server;
}

export async function passOfAccessToken(env: Env, origin: string, token: string): Promise<Pass | undefined> {
  return grantOf(token) && (await oauthServer(origin).validateToken<Pass>(resourceAt(origin), token, env))?.props;
}

function createServer(origin: string): OAuthServer {
  return new OAuthAuthorizationServer<Env>({
    issuer: origin,
    resources: [resourceAt(origin)],
    scopesSupported: [...SCOPES],
    clientRegistrationEndpoint: "/oauth/register",
    clientIdMetadataDocumentEnabled: true,
    allowPrivateUseRedirectUris: true,
    accessTokenTTL: DAY / SECOND,
    refreshTokenTTL: (90 * DAY) / SECOND,
    refreshTokenIdleTTL: (90 * DAY) / SECOND,

    async tokenExchangeCallback({ env, props }) {
      if (!(await stillSignedIn(env, props)))
        throw new OAuthError("invalid_grant", { description: "This agent was revoked." });
    },
    onError: ({ code, internal }) => log("oauth-refused", { code, reason: internal.reason }),
  });
}
