import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { html } from "hono/html";
import { showLink } from "../../local/browser.ts";
import { LOOPBACK } from "../serve/machine.ts";
import type { Draft, Step } from "./draft.ts";
import { appManifest, creationUrl, type NewApp } from "./manifest.ts";

type Created = Extract<Step, { step: "created" }>;

const CREATION_TIMEOUT_MS = 60 * 60_000;

/** Sends the person to GitHub with the manifest, and waits on loopback for the code that GitHub sends back. */
export async function createInBrowser(draft: Draft, app: NewApp): Promise<Created> {
  // A tab from an interrupted run can still come back, so that run's address and state are taken up again.
  const reached = draft.read();
  const earlier = reached?.step === "asked" && reached.githubUrl === app.githubUrl ? reached : undefined;
  const state = earlier?.state ?? randomBytes(24).toString("hex");

  const server = createServer();
  const port = await listen(server, earlier?.port ?? 0).catch(() => listen(server, 0));
  const origin = `http://${LOOPBACK}:${port}`;

  const pages = new Hono()
    .use(async (c, next) => (c.req.query("state") === state ? next() : c.text("Open the link in the terminal.", 404)))
    .get("/", (c) => {
      const org = c.req.query("org")?.trim().replace(/^@/, "") ?? app.org;
      if (org === undefined) return c.html(ownerPage(state));

      const owned = { ...app, org };
      return c.html(handOverPage(creationUrl(owned, state), appManifest(owned, `${origin}/created`)));
    })
    .get("/created", (c) => {
      const code = c.req.query("code");
      if (!code) return c.text("GitHub sent no code. Open the link in the terminal again.", 400);

      server.emit("created", draft.save({ step: "created", githubUrl: app.githubUrl, code }));
      return c.html(createdPage(), 200, { connection: "close" });
    });

  try {
    draft.save({ step: "asked", githubUrl: app.githubUrl, port, state });
    server.on("request", getRequestListener(pages.fetch, { overrideGlobalObjects: false }));
    if (earlier) console.error(`If you already created the App, reload the tab that could not reach ${LOOPBACK}.`);

    const [[created]] = await Promise.all([
      once(server, "created", { signal: AbortSignal.timeout(CREATION_TIMEOUT_MS) }).catch(() => {
        throw new Error("No App was created within an hour. Run this again to go on.");
      }),
      showLink(`${origin}/?state=${state}`, "Create the GitHub App, in a browser on this machine"),
    ]);
    return created;
  } finally {
    server.close();
  }
}

async function listen(server: Server, port: number): Promise<number> {
  // A browser opens spare connections and never uses them. They must not keep the command from ending.
  server.on("connection", (socket) => socket.unref());
  await once(server.listen(port, LOOPBACK), "listening");

  const address = server.address();
  return typeof address === "object" && address ? address.port : port;
}

type Html = ReturnType<typeof html>;

function page(title: string, content: Html): Html {
  return html`<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title}</title>
  <style>
    :root { color-scheme: light dark }
    body { font: 1rem/1.5 system-ui; max-width: 32rem; margin: 4rem auto; padding: 0 1rem }
    input, button { font: inherit }
  </style>
  <main><h1>${title}</h1>${content}</main>
</html>`;
}

function ownerPage(state: string): Html {
  return page(
    "Who will own the GitHub App?",
    html`<form>
    <input type="hidden" name="state" value="${state}">
    <p><label>Organisation <input name="org" autofocus autocapitalize="off"></label> <button>Continue</button></p>
    <p>Leave it empty for your personal account. Then only you can sign in.</p>
  </form>`,
  );
}

/** GitHub takes a manifest only as a form that the person's browser posts. */
function handOverPage(action: string, manifest: object): Html {
  return page(
    "Create the GitHub App",
    html`<form method="post" action="${action}">
    <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
    <button>Continue to GitHub</button>
  </form>
  <script>document.forms[0].submit()</script>`,
  );
}

function createdPage(): Html {
  return page(
    "The App is created",
    html`<p>Its install page opens once the Worker has the key. You can close this tab.</p>`,
  );
}
