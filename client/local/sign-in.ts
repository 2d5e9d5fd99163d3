import type { IssuedToken, SignInMethods, TokenRequest } from "../../worker/contract.ts";
import { approveInBrowser } from "./approval.ts";
import { Connection, type Identity } from "./connection.ts";
import { HttpError, hasStatus, unreachable } from "./errors.ts";
import { findGitHubToken } from "./github-token.ts";
import { readConfig, type Settings, saveToken, serverUrl } from "./settings.ts";
import { isRecord } from "./shape.ts";

/** How the person takes part. */
export interface Presence {
  url: string;
  /** Shows their GitHub token in place of a browser. */
  withToken?: boolean;
  /** Where messages for them go. The default is stderr. */
  tell?: (text: string) => void;
  signal?: AbortSignal;
}

/**
 * Gets this machine's agent a token, and saves it. Unasked, it replaces only the token that this machine holds,
 * since an agent of the same name may be at work on another, and it keeps that token's limits.
 */
export async function signIn(request: Presence & { agent: string } & Partial<TokenRequest>): Promise<Settings> {
  const { agent, name: chosen, replace, scopes, repos, ...presence } = request;
  const url = serverUrl(presence.url);

  const own = (await signedIn(agent, url))?.identity;
  const name = chosen ?? own?.name ?? agent;
  const { token } = await createToken(presence, {
    name,
    scopes: scopes ?? own?.scopes,
    repos: repos ?? own?.repos,
    replace: replace || name === own?.name,
  });

  const settings = { agent, url, token };
  saveToken(settings);
  return settings;
}

/** This machine's saved token, and whose it is, if the server still accepts it. */
export async function signedIn(
  agent: string,
  url: string,
): Promise<{ settings: Settings; identity: Identity } | undefined> {
  const saved = readConfig().agents?.[agent];
  if (!saved?.token || saved.url !== url) return undefined;

  try {
    const settings = { agent, url, token: saved.token };
    return { settings, identity: await new Connection(settings).identity() };
  } catch (error) {
    if (hasStatus(error, 401)) return undefined;
    throw error;
  }
}

export async function createToken(presence: Presence, request: TokenRequest): Promise<IssuedToken> {
  if (presence.withToken) return postAsPerson(presence, "/api/tokens", request);

  await requireBrowserSignIn(presence);
  return ask(
    presence,
    "/api/tokens/collect",
    await approveInBrowser({ ...presence, url: serverUrl(presence.url) }, request),
  );
}

export function signInMethods(presence: Presence): Promise<SignInMethods> {
  return ask(presence, "/api/sign-in");
}

export async function requireBrowserSignIn(presence: Presence): Promise<void> {
  if ((await signInMethods(presence)).browser) return;

  throw new Error(
    `${serverUrl(presence.url)} has no GitHub App, so it cannot sign in a browser. Add --with-token, which sends it your GitHub token.`,
  );
}

/** Presents the person's GitHub token for one request. It is never stored on this machine. */
export async function postAsPerson<Result>(presence: Presence, path: string, body: object): Promise<Result> {
  const { github } = await signInMethods(presence);

  return ask(presence, path, body, `GitHub ${await findGitHubToken(github)}`);
}

async function ask<Result>(presence: Presence, path: string, body?: object, authorization?: string): Promise<Result> {
  const url = serverUrl(presence.url);
  const timeout = AbortSignal.timeout(45_000);

  const response = await fetch(url + path, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(authorization && { authorization }) },
    body: JSON.stringify(body),
    redirect: "error",
    signal: presence.signal ? AbortSignal.any([presence.signal, timeout]) : timeout,
  }).catch((error: Error) => {
    presence.signal?.throwIfAborted();
    throw unreachable(url, error.cause ?? error);
  });

  const text = await response.text();
  const answer = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
  if (response.ok && answer) return answer;

  const said = isRecord(answer) ? answer.error : undefined;
  throw new HttpError(
    response.status,
    typeof said === "string" ? said : `${url} does not answer like Pullwire. Check the address.`,
  );
}
