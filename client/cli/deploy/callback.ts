import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { visit } from "../../local/approval.ts";
import { LOOPBACK } from "../serve/machine.ts";
import type { Draft, Step } from "./draft.ts";
import { appManifest, creationUrl, type NewApp } from "./manifest.ts";
import { createdPage, handOverPage, ownerPage } from "./pages.ts";

type Created = Extract<Step, { step: "created" }>;

const PATIENCE_MS = 60 * 60_000;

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
      once(server, "created", { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
        throw new Error("No App was created within an hour. Run this again to go on.");
      }),
      visit(`${origin}/?state=${state}`, "Create the GitHub App, in a browser on this machine"),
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
