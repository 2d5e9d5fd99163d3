import type { Agents } from "../../auth/state/agents.ts";
import type { Agent } from "../../core/agent.ts";
import { log, messageOf } from "../../core/log.ts";
import { isProblem, Problem, problemResponse, publicMessage } from "../../core/problem.ts";
import type { ObjectContext } from "../base-object.ts";
import { accountOf, type Env } from "../env.ts";
import { Lock } from "../lock.ts";
import { accept, answerPings, isOpen, REVOKED, TRY_AGAIN, tooMany } from "../websockets.ts";
import type { Filter, Inbox } from "./inbox.ts";

const MAX_SOCKETS = 100;

interface Reader {
  agent: string;
  /** Absent for "from now on". */
  cursor?: number;
  filter?: Filter;
  /** Of the token that asks. It can end between being authenticated and getting here, too late for its sockets to be closed. */
  tokenHash?: string;
}

/** A close frame holds 123 bytes. */
function closeReason(error: unknown): string {
  const { read } = new TextEncoder().encodeInto(publicMessage(error), new Uint8Array(123));

  return publicMessage(error).slice(0, read);
}

/** Asks an agent's account for a socket on its inbox. The caller has authenticated the agent. */
export function openInbox(env: Env, agent: Agent, from: Omit<Reader, "agent">): Promise<Response> {
  const reader: Reader = { ...from, agent: agent.name };
  const url = `https://account/?${new URLSearchParams({ reader: JSON.stringify(reader) })}`;

  return accountOf(env, agent).fetch(url, { headers: { Upgrade: "websocket" } });
}

/** Pushes inboxes over WebSockets that let the object hibernate. Each socket carries its own cursor. */
export class Sockets {
  readonly #ctx: DurableObjectState;
  readonly #agents: Agents;
  readonly #inbox: Inbox;
  readonly #locks = new WeakMap<WebSocket, Lock>();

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
    const reader: Reader = JSON.parse(new URL(request.url).searchParams.get("reader") ?? "");
    if (reader.tokenHash && !this.#agents.withToken(reader.tokenHash)) {
      return problemResponse(new Problem("unauthorized", "This agent's token was revoked. Sign in again."));
    }
    if (this.of(reader.agent).length >= MAX_SOCKETS) return tooMany(`This agent has ${MAX_SOCKETS} sockets and waits`);

    const cursor = reader.cursor ?? this.#inbox.cursor();
    const { socket, response } = accept(this.#ctx, reader.agent, { ...reader, cursor });
    await this.#push(socket, { greet: true });

    return response;
  }

  /** A socket that cannot be served is closed, so that its client comes back with its cursor and misses nothing. */
  #push(socket: WebSocket, { greet = false } = {}): Promise<void> {
    const lock = this.#locks.get(socket) ?? new Lock();
    this.#locks.set(socket, lock);

    return lock
      .run(() => this.#catchUp(socket, greet))
      .catch((error: unknown) => {
        if (!isOpen(socket)) return;

        log("socket-failed", { error: messageOf(error) });
        if (isProblem(error, "unauthorized")) socket.close(REVOKED, "GitHub no longer accepts this sign-in.");
        else socket.close(TRY_AGAIN, closeReason(error));
      });
  }

  async #catchUp(socket: WebSocket, greet: boolean): Promise<void> {
    const reader: Reader & { cursor: number } = socket.deserializeAttachment();
    const page = await this.#inbox.read(reader.agent, reader.cursor, reader.filter);

    if (greet || page.events.length > 0) {
      socket.send(JSON.stringify(page));
    }
    socket.serializeAttachment({ ...reader, cursor: page.cursor });
    if (page.cursor < this.#inbox.cursor()) await this.#catchUp(socket, false);
  }
}
