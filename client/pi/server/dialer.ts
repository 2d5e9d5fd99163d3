import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { agentName, loadSettings } from "../../local/settings.ts";
import { onConversation } from "../host.ts";
import type { Surface } from "../surface.ts";
import { Line } from "./line.ts";

/** How long a first prompt waits for the server's tools. */
const PATIENCE_MS = 2000;

/** Keeps the conversation's line in step with the settings, which a login can change at any time. */
export class Dialer {
  readonly #surface: Surface;
  #line: Line | undefined;
  #opening: Promise<unknown> | undefined;

  constructor(surface: Surface) {
    this.#surface = surface;

    onConversation(surface.pi, { start: (ctx) => this.#dial(ctx), end: () => this.#hangUp() });
    surface.pi.on("before_agent_start", async (_event, ctx) => {
      await this.#opening;

      // The person may have signed in elsewhere since the last prompt.
      this.#dial(ctx);
      await this.#opening;
    });
  }

  /** The line for today's settings. If those lack something, the error says how to get it. */
  async line(ctx: ExtensionContext): Promise<Line> {
    const settings = loadSettings(agentName("pi"));
    if (this.#line && isDeepStrictEqual(this.#line.toolbox.connection.settings, settings)) return this.#line;

    this.#hangUp();
    const line = new Line(settings, this.#surface, ctx);
    this.#line = line;

    await line.open();
    return line;
  }

  #dial(ctx: ExtensionContext): void {
    // The background reviewer needs no server, so having none is no reason to interrupt anyone.
    const opened = this.line(ctx).catch(() => this.#surface.footer.update({ trouble: "not signed in" }));
    this.#opening = Promise.race([opened, sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  #hangUp(): void {
    this.#line?.close();
    this.#line = undefined;
  }
}
