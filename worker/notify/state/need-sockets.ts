import type { Agent } from "../../core/agent.ts";
import type { Services } from "../../durable/account/services.ts";
import { accountOf, type Env } from "../../durable/env.ts";
import { accept, isOpen, REVOKED, tooMany } from "../../durable/websockets.ts";

/** No agent's name has a space. */
const TAG = "needs you";
const MAX_SOCKETS = 50;

export const NEEDS_PATH = "/needs";

/** Asks a person's account for a socket. The caller has authenticated the session. */
export function watchNeeds(env: Env, session: Agent): Promise<Response> {
  const url = `https://account${NEEDS_PATH}?${new URLSearchParams({ session: session.name })}`;

  return accountOf(env, session).fetch(url, { headers: { Upgrade: "websocket" } });
}

/** Tells open dashboards of a change to their person's list or agents. A message holds nothing, so it needs no check. */
export class NeedSockets {
  readonly #ctx: DurableObjectState;

  constructor({ ctx, agents }: Services) {
    this.#ctx = ctx;

    agents.onFirstUse(() => this.announce());
    agents.onRevoke(({ agent }) => {
      for (const socket of this.#all())
        if (socket.deserializeAttachment().session === agent.name) socket.close(REVOKED, "The session has ended.");
    });
  }

  open(request: Request): Response {
    if (this.#all().length >= MAX_SOCKETS) return tooMany(`You have ${MAX_SOCKETS} live dashboards`);

    return accept(this.#ctx, TAG, { session: new URL(request.url).searchParams.get("session") }).response;
  }

  announce(): void {
    for (const socket of this.#all()) socket.send("{}");
  }

  #all(): WebSocket[] {
    return this.#ctx.getWebSockets(TAG).filter(isOpen);
  }
}
