import { setTimeout as sleep } from "node:timers/promises";
import type { InboxEvent, InboxPage } from "../../worker/contract.ts";
import type { Connection } from "./connection.ts";
import { hasStatus, messageOf } from "./errors.ts";

export type Link = { connected: true } | { connected: false; message: string };

export interface InboxOptions {
  /** Without one, it starts from now. */
  cursor?: number;
  /** Ends the iteration quietly. */
  signal?: AbortSignal;
  /** Told of each change, so once for an outage however long. */
  onLink?: (link: Link) => void;
}

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 15_000;
const HEARTBEAT_MS = 20_000;

export function isForReviewer(event: InboxEvent): boolean {
  return event.kind.startsWith("review-");
}

/** An event about the agent or its inbox as a whole, which concerns whoever waits for anything. */
export function isForAll(event: InboxEvent): boolean {
  return event.pr === undefined && event.ref === undefined;
}

/** For a process whose standard error a person or a log reads. */
export function reportOutage(link: Link): void {
  if (!link.connected) console.error(`pullwire: ${link.message} Reconnecting.`);
}

/**
 * The agent's inbox, page by page, across lost connections. The first page comes at once, perhaps empty. Keep a
 * page's cursor after handling its events. It throws only when the token is no longer accepted.
 */
export async function* readInbox(connection: Connection, options: InboxOptions = {}): AsyncGenerator<InboxPage> {
  const { signal, onLink } = options;
  let { cursor } = options;
  let connected: boolean | undefined;
  let retryMs = FIRST_RETRY_MS;

  while (!signal?.aborted) {
    const attempted = Date.now();

    for await (const page of readSocket(connection, cursor, signal)) {
      if (!connected) onLink?.({ connected: true });
      connected = true;
      cursor = page.cursor;
      yield page;
    }
    if (signal?.aborted) return;

    const message = await diagnose(connection, signal);
    if (connected !== false && !signal?.aborted) onLink?.({ connected: false, message });
    connected = false;

    if (Date.now() - attempted > LAST_RETRY_MS) retryMs = FIRST_RETRY_MS;
    // A deploy closes every agent's socket at once, so they come back at different moments.
    await sleep(retryMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => undefined);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }
}

/** A WebSocket does not say why it was refused, but a plain request does. */
async function diagnose(connection: Connection, signal?: AbortSignal): Promise<string> {
  try {
    await connection.api("/api/me", { signal });
    return `The connection to ${connection.settings.url} was lost.`;
  } catch (error) {
    if (hasStatus(error, 401)) throw error;
    return messageOf(error);
  }
}

/** The pages of one socket, until it closes or falls silent. */
async function* readSocket(connection: Connection, cursor?: number, signal?: AbortSignal): AsyncGenerator<InboxPage> {
  const { url, token } = connection.settings;
  const address = `${url.replace(/^http/, "ws")}/events${cursor === undefined ? "" : `?cursor=${cursor}`}`;
  const socket = new WebSocket(address, { headers: { authorization: `Bearer ${token}` } });

  const messages: string[] = [];
  let open = true;
  let heard = false;
  let wake = (): void => {};
  const end = (): void => {
    open = false;
    wake();
  };

  // workerd lets a closed connection linger for ten seconds if the client has never sent anything.
  socket.addEventListener("open", () => socket.send("ping"));
  socket.addEventListener("close", end);
  socket.addEventListener("error", end);
  signal?.addEventListener("abort", end);
  socket.addEventListener("message", ({ data }) => {
    heard = true;
    if (data !== "pong") messages.push(data);
    wake();
  });

  // After a laptop has slept or changed networks, a socket can look open and be dead.
  const heartbeat = setInterval(() => {
    if (!heard) return end();
    heard = false;
    socket.send("ping");
  }, HEARTBEAT_MS);

  try {
    while (!signal?.aborted && (open || messages.length > 0)) {
      const message = messages.shift();
      if (message) yield JSON.parse(message);
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    clearInterval(heartbeat);
    signal?.removeEventListener("abort", end);
    socket.close();
  }
}
