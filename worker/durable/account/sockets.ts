import type { Agents } from "../../auth/state/agents.ts";
import type { Agent } from "../../core/agent.ts";
import { log, messageOf } from "../../core/log.ts";
import { isProblem, Problem, problemResponse, publicMessage } from "../../core/problem.ts";
import { SECOND } from "../../core/time.ts";
import type { ObjectContext } from "../base-object.ts";
import { accountOf, type Env } from "../env.ts";
import { Lock } from "../lock.ts";
import { accept, answerPings, isOpen, REVOKED, TRY_AGAIN, tooMany } from "../websockets.ts";
import type { Filter, Inbox } from "./inbox.ts";

const MAX_SOCKETS = 100;
/** How long a model may take to start its next wait. */
export const BETWEEN_WAITS = 10 * SECOND;
const LONG_WAIT = 30 * SECOND;

interface Reader {
  agent: string;
  /** Absent for "from now on". */
  cursor?: number;
  filter?: Filter;
  /** Of the token that asks. It can end between being authenticated and getting here, too late for its sockets to be closed. */
  tokenHash?: string;
}

interface OpenReader extends Reader {
  cursor: number;
  openedAt?: number;
}

/** The refusal for a token that has ended since it was authenticated. */
export function revokedSince(agents: Agents, tokenHash: string): Response | undefined {
  if (agents.withToken(tokenHash)) return undefined;

  return problemResponse(new Problem("unauthorized", "This agent's token was revoked. Sign in again."));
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
  /** By agent. Both matter only for the next few seconds, so neither is stored. */
  readonly #sentAt = new Map<string, number>();
  readonly #waitEndedAt = new Map<string, number>();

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

  /** An agent that has had events `since` then is taken to be acting on them. */
  presenceOf(agent: string, since: number): "listening" | "between-waits" | "gone" {
    if (this.of(agent).length > 0 || (this.#sentAt.get(agent) ?? 0) >= since) return "listening";

    return Date.now() < (this.#waitEndedAt.get(agent) ?? 0) + BETWEEN_WAITS ? "between-waits" : "gone";
  }

  /** `pr_wait` is the reader without a token of its own. */
  closed(socket: WebSocket): void {
    const { agent, tokenHash, openedAt = Infinity }: OpenReader = socket.deserializeAttachment();

    if (!tokenHash && Date.now() > openedAt + LONG_WAIT) this.#waitEndedAt.set(agent, Date.now());
  }

  async open(request: Request): Promise<Response> {
    const reader: Reader = JSON.parse(new URL(request.url).searchParams.get("reader") ?? "");
    const refusal = reader.tokenHash && revokedSince(this.#agents, reader.tokenHash);
    if (refusal) return refusal;
    if (this.of(reader.agent).length >= MAX_SOCKETS) return tooMany(`This agent has ${MAX_SOCKETS} sockets and waits`);

    const cursor = reader.cursor ?? this.#inbox.cursor();
    const { socket, response } = accept(this.#ctx, reader.agent, { ...reader, cursor, openedAt: Date.now() });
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
    const reader: OpenReader = socket.deserializeAttachment();
    const page = await this.#inbox.read(reader.agent, reader.cursor, reader.filter);

    if (greet || page.events.length > 0) {
      socket.send(JSON.stringify(page));
    }
    if (page.events.length > 0) this.#sentAt.set(reader.agent, Date.now());
    socket.serializeAttachment({ ...reader, cursor: page.cursor });
    if (page.cursor < this.#inbox.cursor()) await this.#catchUp(socket, false);
  }
}
