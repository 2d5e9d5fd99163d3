import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import { resolve } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { type Controls, controls } from "./controls.ts";
import { found } from "./errors.ts";
import { loadSchema } from "./graphql/execute.ts";
import { appSlug, org, type people, seed } from "./seed.ts";
import { createApp } from "./server.ts";
import { World } from "./state/world.ts";
import type { Trip } from "./traffic.ts";
import type { WebhookEvent } from "./webhooks/courier.ts";

export type { Trip, WebhookEvent };
export type Login = (typeof people)[number] | "ci[bot]" | "dependabot[bot]";

export type Sandbox = Controls & {
  url: string;
  webhookSecret: string;
  app: { id: number; slug: string; privateKey: string; clientId: string; clientSecret: string; installationId: number };
  users: Record<Login, { github: string }>;
  /** Sets the seeded App's webhook URL. */
  deliverTo(webhookUrl: string | undefined): void;
  /** Hears every event, whether or not it is delivered. Returns what stops that. */
  onEvent(listener: (event: WebhookEvent) => void): () => void;
  /** Resolves when no delivery is queued or in flight. */
  idle(): Promise<void>;
  now(): number;
  /** Moves the sandbox's clock. */
  advance(ms: number): void;
  /** The Worker's requests since `DELETE /_sandbox/requests`. */
  traffic(): Trip[];
  close(): Promise<void>;
};

async function listen(port: number): Promise<{ server: Server; url: string }> {
  // Closing an idle connection can race with a client's next request on it, so the client is left to close first.
  const server = createServer({ keepAliveTimeout: 600_000 }).listen(port, "127.0.0.1");
  await once(server, "listening");

  const address = server.address();
  return { server, url: `http://127.0.0.1:${typeof address === "object" ? address?.port : port}` };
}

async function openWorld(url: string, stateDir: string): Promise<World> {
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  const world = new World(url, resolve(stateDir));
  if (world.db.settings.all().length === 0) await seed(world);
  return world;
}

/** Starts a local GitHub on loopback. Port 0 picks a free one. */
export async function startSandbox({ port, stateDir }: { port: number; stateDir: string }): Promise<Sandbox> {
  const { server, url } = await listen(port);
  const ready = openWorld(url, stateDir).then((world) => ({ world, app: createApp(world) }));
  server.on(
    "request",
    getRequestListener(async (request, env) => (await ready).app.fetch(request, env), { overrideGlobalObjects: false }),
  );
  ready.catch(() => server.close());

  const { world } = await ready;
  const { db, courier } = world;
  const settings = found(db.settings.all()[0]);
  const { id, slug, privateKey, clientId, clientSecret } = found(db.apps.of(appSlug)[0]);
  const installationId = db.installations.of(org).find(({ appId }) => appId === id)?.id ?? 0;
  const own = controls(world);
  const user = (login: Login): { github: string } => ({ github: own.tokenOf(login) });
  world.later(async () => void (await loadSchema()));

  return {
    ...own,
    url,
    webhookSecret: settings.webhookSecret,
    app: { id, slug, privateKey, clientId, clientSecret, installationId },
    users: {
      alice: user("alice"),
      bob: user("bob"),
      carol: user("carol"),
      mallory: user("mallory"),
      "ci[bot]": user("ci[bot]"),
      "dependabot[bot]": user("dependabot[bot]"),
    },
    deliverTo: (webhookUrl) => void db.hooks.update(found(db.hooks.of(`app:${id}`)[0]), { url: webhookUrl }),
    onEvent: (listener) => {
      courier.on("event", listener);
      return () => courier.off("event", listener);
    },
    idle: () => world.idle(),
    now: () => world.now(),
    advance: (ms) => void db.settings.update(settings, { clockOffsetMs: settings.clockOffsetMs + ms }),
    traffic: () => world.trips.map((trip) => ({ ...trip })),
    close: async () => {
      server.close().closeAllConnections();
      await world.close();
    },
  };
}
