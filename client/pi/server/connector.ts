import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { agentName, loadSettings } from "../../local/settings.ts";
import { onConversation } from "../host.ts";
import { ServerClient, type Services } from "./client.ts";

/** How long a first prompt waits for the server's tools. */
const TOOLS_TIMEOUT_MS = 2000;

/** Keeps the conversation's client in step with the settings, which a login can change at any time. */
export class Connector {
  readonly #services: Services;
  #client: ServerClient | undefined;
  #opening: Promise<unknown> | undefined;

  constructor(services: Services) {
    this.#services = services;

    onConversation(services.pi, { start: (ctx) => this.#connect(ctx), end: () => this.#disconnect() });
    services.pi.on("before_agent_start", async (_event, ctx) => {
      await this.#opening;

      // The person may have signed in elsewhere since the last prompt.
      this.#connect(ctx);
      await this.#opening;
    });
  }

  /** The client for today's settings. If those lack something, the error says how to get it. */
  async client(ctx: ExtensionContext): Promise<ServerClient> {
    const settings = loadSettings(agentName("pi"));
    if (this.#client && isDeepStrictEqual(this.#client.toolbox.connection.settings, settings)) return this.#client;

    this.#disconnect();
    const client = new ServerClient(settings, this.#services, ctx);
    this.#client = client;

    await client.open();
    return client;
  }

  #connect(ctx: ExtensionContext): void {
    // The background reviewer needs no server, so having none is no reason to interrupt anyone.
    const opened = this.client(ctx).catch(() => this.#services.footer.update({ problem: "not signed in" }));
    this.#opening = Promise.race([opened, sleep(TOOLS_TIMEOUT_MS, undefined, { ref: false })]);
  }

  #disconnect(): void {
    this.#client?.close();
    this.#client = undefined;
  }
}
