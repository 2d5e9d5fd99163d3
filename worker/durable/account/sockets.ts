import type { Agents } from "../../auth/state/agents.ts";
import type { Agent } from "../../core/agent.ts";
import { log, messageOf } from "../../core/log.ts";
import { isProblem, Problem, problemResponse, publicMessage } from "../../core/problem.ts";
import type { ObjectContext } from "../base-object.ts";
import { accountOf, type Env } from "../env.ts";
import { Lock } from "../lock.ts";
import { accept, answerPings, isOpen, REVOKED, TRY_AGAIN, tooMany } from "../websockets.ts";
import type { Filter } from "./events.ts";
import type { Inbox } from "./inbox.ts";

const MAX_SOCKETS = 100;

interface Subscription {
  agent: string;
  /** Absent for "from now on". */
  cursor?: number;
  filter?: Filter;
  /** Of the token that asks. It can end between being let in and getting here, too late for its sockets to be closed. */
  tokenHash?: string;
}

/** A close frame holds 123 bytes. */
function closeReason(error: unknown): string {
  const { read } = new TextEncoder().encodeInto(publicMessage(error), new Uint8Array(123));

  return publicMessage(error).slice(0, read);
}

/** Asks an agent's account for a socket on its inbox. The caller has authenticated the agent. */
export function subscribe(env: Env, agent: Agent, from: Omit<Subscription, "agent">): Promise<Response> {
  const subscription: Subscription = { ...from, agent: agent.name };
  const url = `https://account/?${new URLSearchParams({ subscription: JSON.stringify(subscription) })}`;

  return accountOf(env, agent).fetch(url, { headers: { Upgrade: "websocket" } });
}

/** Pushes inboxes over WebSockets that let the object hibernate. Each socket carries its own cursor. */
export class Sockets {
  readonly #ctx: DurableObjectState;
  readonly #agents: Agents;
  readonly #inbox: Inbox;
  readonly #turns = new WeakMap<WebSocket, Lock>();

  constructor({ ctx }: ObjectContext, agents: Agents, inbox: Inbox) {
    this.#ctx = ctx;
    this.#agents = agents;
    this.#inbox = inbox;
    answerPings(ctx);

    inbox.onEvent((agent) => {
      for (const socket of this.of(agent)) void this.#push(socket);
    });

    const close = (agent: string): void => {
      for (const socket of this.of(agent)) socket.close(REVOKED, "The token was revoked.");
    };
    agents.onRevoke(({ agent }) => close(agent.name));
    agents.onNewToken(close);
  }

  of(agent: string): WebSocket[] {
    return this.#ctx.getWebSockets(agent).filter(isOpen);
  }

  async open(request: Request): Promise<Response> {
    const subscription: Subscription = JSON.parse(new URL(request.url).searchParams.get("subscription") ?? "");
    if (subscription.tokenHash && !this.#agents.withToken(subscription.tokenHash)) {
      return problemResponse(new Problem("unauthorized", "This agent's token was revoked. Sign in again."));
    }
    if (this.of(subscription.agent).length >= MAX_SOCKETS)
      return tooMany(`This agent has ${MAX_SOCKETS} sockets and waits`);

    const cursor = subscription.cursor ?? this.#inbox.cursor();
    const { socket, response } = accept(this.#ctx, subscription.agent, { ...subscription, cursor });
    await this.#push(socket, { greet: true });

    return response;
  }

  /** A socket that cannot be served is closed, so that its client comes back with its cursor and misses nothing. */
  #push(socket: WebSocket, { greet = false } = {}): Promise<void> {
    const turn = this.#turns.get(socket) ?? new Lock();
    this.#turns.set(socket, turn);

    return turn
      .run(() => this.#catchUp(socket, greet))
      .catch((error: unknown) => {
        if (!isOpen(socket)) return;

        log("socket-failed", { error: messageOf(error) });
        if (isProblem(error, "unauthorized")) socket.close(REVOKED, "GitHub no longer accepts this sign-in.");
        else socket.close(TRY_AGAIN, closeReason(error));
      });
  }

  async #catchUp(socket: WebSocket, greet: boolean): Promise<void> {
    const subscription: Subscription & { cursor: number } = socket.deserializeAttachment();
    const page = await this.#inbox.read(subscription.agent, subscription.cursor, subscription.filter);

    if (greet || page.events.length > 0) {
      socket.send(JSON.stringify(page));
    }
    socket.serializeAttachment({ ...subscription, cursor: page.cursor });
    if (page.cursor < this.#inbox.cursor()) await this.#catchUp(socket, false);
  }
}
