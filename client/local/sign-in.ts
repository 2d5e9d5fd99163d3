import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { IssuedToken, Me, SignInMethods, TokenRequest } from "../../worker/contract.ts";
import { showLink } from "./browser.ts";
import { Connection } from "./connection.ts";
import { HttpError, hasStatus, unreachable } from "./errors.ts";
import { findGitHubToken } from "./github-token.ts";
import { readConfig, type Settings, saveToken, serverUrl } from "./settings.ts";
import { isRecord } from "./shape.ts";

/** The server, and how the user proves who they are to it. */
interface SignInContext {
  url: string;
  /** Sends their GitHub token in place of a browser. */
  withToken?: boolean;
  /** Where messages for them go. The default is stderr. */
  tell?: (text: string) => void;
  signal?: AbortSignal;
}

/**
 * Gets this machine's agent a token, and saves it. Unasked, it replaces only the token that this machine holds,
 * since an agent of the same name may be at work on another, and it keeps that token's limits.
 */
export async function signIn(request: SignInContext & { agent: string } & Partial<TokenRequest>): Promise<Settings> {
  const { agent, name: chosen, replace, scopes, repos, ...context } = request;
  const url = serverUrl(context.url);

  const own = (await signedIn(agent, url))?.identity;
  const name = chosen ?? own?.name ?? agent;
  const { token } = await createToken(context, {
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
export async function signedIn(agent: string, url: string): Promise<{ settings: Settings; identity: Me } | undefined> {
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

export async function createToken(context: SignInContext, request: TokenRequest): Promise<IssuedToken> {
  if (context.withToken) return postAsPerson(context, "/api/tokens", request);

  await requireBrowserSignIn(context);
  const approval = await approveInBrowser({ ...context, url: serverUrl(context.url) }, request);
  return ask(context, "/api/tokens/collect", approval);
}

export function signInMethods(context: SignInContext): Promise<SignInMethods> {
  return ask(context, "/api/sign-in");
}

export async function requireBrowserSignIn(context: SignInContext): Promise<void> {
  if ((await signInMethods(context)).browser) return;

  throw new Error(
    `${serverUrl(context.url)} has no GitHub App, so it cannot sign in a browser. Add --with-token, which sends it your GitHub token.`,
  );
}

/** Presents the person's GitHub token for one request. It is never stored on this machine. */
export async function postAsPerson<Result>(
  context: SignInContext,
  path: string,
  body: object,
  method?: string,
): Promise<Result> {
  const { github } = await signInMethods(context);

  return ask(context, path, body, `GitHub ${await findGitHubToken(github)}`, method);
}

async function ask<Result>(
  context: SignInContext,
  path: string,
  body?: object,
  authorization?: string,
  method = body ? "POST" : "GET",
): Promise<Result> {
  const url = serverUrl(context.url);
  const timeout = AbortSignal.timeout(45_000);

  const response = await fetch(url + path, {
    method,
    headers: { "content-type": "application/json", ...(authorization && { authorization }) },
    body: JSON.stringify(body),
    redirect: "error",
    signal: context.signal ? AbortSignal.any([context.signal, timeout]) : timeout,
  }).catch((error: Error) => {
    context.signal?.throwIfAborted();
    throw unreachable(url, error.cause ?? error);
  });

  const text = await response.text();
  const answer = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
  if (response.ok && (answer || response.status === 204)) return answer;

  const said = isRecord(answer) && typeof answer.error === "string" ? answer.error : undefined;
  throw new HttpError(response.status, said ?? `${url} does not answer like Pullwire. Check the address.`);
}

export const APPROVAL_TIMEOUT_MS = 10 * 60_000;

/** GitHub never sends such a person back to us, so they are told beforehand. */
export const OUTSIDE_COLLABORATOR_HINT =
  "GitHub shows 404 to an outside collaborator, since only members can authorise a private App: use --with-token.";

/** Sends the person to the consent page, and waits on loopback for the code that it sends back. */
async function approveInBrowser(
  context: SignInContext,
  request: TokenRequest,
): Promise<{ code: string; verifier: string }> {
  const verifier = randomBytes(32).toString("base64url");
  const challenge = hash("sha256", verifier, "base64url");

  const server = createServer((incoming, response) => {
    const answer = new URLSearchParams(incoming.url?.split("?")[1]);
    if (answer.get("challenge") !== challenge) return void response.writeHead(404).end();

    const code = answer.get("code");
    const location = `${context.url}/authorize/cli/done${code ? "" : "?denied=1"}`;
    response.writeHead(303, { location }).end(() => server.emit("answer", code));
  });

  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const address = server.address();
    const query = queryOf(request, { challenge, port: String(typeof address === "object" && address?.port) });

    const purpose = `${OUTSIDE_COLLABORATOR_HINT}\nApprove this in a browser on this machine`;
    const timeout = AbortSignal.timeout(APPROVAL_TIMEOUT_MS);
    const signal = context.signal ? AbortSignal.any([context.signal, timeout]) : timeout;
    const [[code]] = await Promise.all([
      once(server, "answer", { signal }).catch(() => {
        context.signal?.throwIfAborted();
        throw new Error(
          `Nobody approved this within ten minutes. On a machine without a browser, add --with-token. ${OUTSIDE_COLLABORATOR_HINT}`,
        );
      }),
      showLink(`${context.url}/authorize/cli?${query}`, purpose, context.tell),
    ]);

    if (!code) throw new Error("It was cancelled in the browser. Nothing changed.");
    return { code, verifier };
  } finally {
    server.close().closeAllConnections();
  }
}

function queryOf({ name, scopes, repos, replace }: TokenRequest, listener: Record<string, string>): URLSearchParams {
  const query = new URLSearchParams({ ...listener, name });
  if (scopes) query.set("scopes", scopes.join(","));
  if (repos) query.set("repos", repos.join(","));
  if (replace) query.set("replace", "yes");

  return query;
}
