import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { TokenRequest } from "../../worker/contract.ts";
import { openInBrowser } from "./browser.ts";
import type { Presence } from "./sign-in.ts";

export const PATIENCE_MS = 10 * 60_000;

/** GitHub never sends such a person back to us, so they are told beforehand. */
export const OUTSIDERS =
  "GitHub shows 404 to an outside collaborator, since only members can authorise a private App: use --with-token.";

/** Shows a link, and opens it where there is a browser. */
export async function visit(
  link: string,
  purpose: string,
  { tell = console.error }: Pick<Presence, "tell"> = {},
): Promise<void> {
  tell(`${purpose}:\n  ${link}`);
  await openInBrowser(link);
}

/** Sends the person to the consent page, and waits on loopback for the code that it sends back. */
export async function approveInBrowser(
  presence: Presence,
  request: TokenRequest,
): Promise<{ code: string; verifier: string }> {
  const verifier = randomBytes(32).toString("base64url");
  const challenge = hash("sha256", verifier, "base64url");

  const server = createServer((incoming, response) => {
    const answer = new URLSearchParams(incoming.url?.split("?")[1]);
    if (answer.get("challenge") !== challenge) return void response.writeHead(404).end();

    const code = answer.get("code");
    const location = `${presence.url}/authorize/cli/done${code ? "" : "?denied=1"}`;
    response.writeHead(303, { location }).end(() => server.emit("answer", code));
  });

  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const address = server.address();
    const query = queryOf(request, { challenge, port: String(typeof address === "object" && address?.port) });

    const timeout = AbortSignal.timeout(PATIENCE_MS);
    const signal = presence.signal ? AbortSignal.any([presence.signal, timeout]) : timeout;
    const [[code]] = await Promise.all([
      once(server, "answer", { signal }).catch(() => {
        presence.signal?.throwIfAborted();
        throw new Error(
          `Nobody approved this within ten minutes. On a machine without a browser, add --with-token. ${OUTSIDERS}`,
        );
      }),
      visit(
        `${presence.url}/authorize/cli?${query}`,
        `${OUTSIDERS}\nApprove this in a browser on this machine`,
        presence,
      ),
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
