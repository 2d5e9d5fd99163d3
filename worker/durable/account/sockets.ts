import { log, messageOf } from "../../log.ts";
import { isProblem, Problem, problemResponse } from "../../problem.ts";
import type { Agent } from "../../rules/agent.ts";
import { accountOf, type Env } from "../env.ts";
import type { Ground } from "../shell.ts";
import { Turn } from "../turn.ts";
import type { Agents } from "./agents.ts";
import type { Filter, Inbox } from "./inbox.ts";

const MAX_SOCKETS = 100;
export const REVOKED = 4401;
const TRY_AGAIN = 1013;

interface Subscription {
  agent: string;
  /** Absent for "from now on". */
  cursor?: number;
  filter?: Filter;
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
  readonly #inbox: Inbox;
  readonly #turns = new WeakMap<WebSocket, Turn>();

  constructor({ ctx }: Ground, agents: Agents, inbox: Inbox) {
    this.#ctx = ctx;
    this.#inbox = inbox;
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));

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
    return this.#ctx.getWebSockets(agent).filter(({ readyState }) => readyState === WebSocket.OPEN);
  }

  async open(request: Request): Promise<Response> {
    const subscription: Subscription = JSON.parse(new URL(request.url).searchParams.get("subscription") ?? "");
    if (this.of(subscription.agent).length >= MAX_SOCKETS) {
      const message = `This agent has ${MAX_SOCKETS} sockets and waits open, which is the limit. Close one first.`;
      return problemResponse(new Problem("rate-limited", message));
    }

    const { 0: client, 1: server } = new WebSocketPair();
    this.#ctx.acceptWebSocket(server, [subscription.agent]);
    server.serializeAttachment({ ...subscription, cursor: subscription.cursor ?? this.#inbox.cursor() });
    await this.#push(server, { greet: true });

    return new Response(null, { status: 101, webSocket: client });
  }

  /** A socket that cannot be served is closed, so that its client comes back with its cursor and misses nothing. */
  #push(socket: WebSocket, { greet = false } = {}): Promise<void> {
    const turn = this.#turns.get(socket) ?? new Turn();
    this.#turns.set(socket, turn);

    return turn
      .take(() => this.#catchUp(socket, greet))
      .catch((error: unknown) => {
        if (socket.readyState !== WebSocket.OPEN) return;

        log("socket-failed", { error: messageOf(error) });
        if (isProblem(error, "unauthorized")) socket.close(REVOKED, "GitHub no longer accepts this sign-in.");
        else socket.close(TRY_AGAIN, "Access could not be checked with GitHub.");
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
