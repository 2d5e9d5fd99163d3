import type { InboxEvent, InboxPage } from "../../worker/contract.ts";
import type { Connection } from "./connection.ts";
import { hasStatus, messageOf } from "./errors.ts";
import { reconnecting } from "./socket.ts";

export type SocketState = { connected: true } | { connected: false; message: string };

export interface InboxOptions {
  /** Without one, it starts from now. */
  cursor?: number;
  /** Ends the iteration quietly. */
  signal?: AbortSignal;
  /** Told of each change, so once for an outage however long. */
  onState?: (state: SocketState) => void;
}

/** The subscription to requests for a review. No tool makes it, so it is the only name that a client knows. */
export const DUTY = "duty";

/** Conversations share their agent's inbox. This names the subscription that gets an event; none means all of them. */
export function recipientOf(event: InboxEvent, isFollowed: (name: string) => boolean = () => true): string | undefined {
  const { subscription, fallback } = event;
  return subscription && fallback && !isFollowed(subscription) ? fallback : subscription;
}

/** For a process whose standard error a person or a log reads. */
export function reportOutage(state: SocketState): void {
  if (!state.connected) console.error(`pullwire: ${state.message} Reconnecting.`);
}

/**
 * The agent's inbox, page by page, across lost connections. The first page comes at once, perhaps empty. Keep a
 * page's cursor after handling its events. It throws only when the token is no longer accepted.
 */
export async function* readInbox(connection: Connection, options: InboxOptions = {}): AsyncGenerator<InboxPage> {
  const { signal, onState } = options;
  let { cursor } = options;
  let connected: boolean | undefined;

  const { url, token } = connection.settings;
  const open = (): WebSocket => {
    const address = `${url.replace(/^http/, "ws")}/events${cursor === undefined ? "" : `?cursor=${cursor}`}`;
    return new WebSocket(address, { headers: { authorization: `Bearer ${token}` } });
  };

  for await (const event of reconnecting(open, signal)) {
    if (event.type === "message") {
      const page: InboxPage = JSON.parse(event.data);
      if (!connected) onState?.({ connected: true });
      connected = true;
      cursor = page.cursor;
      yield page;
    } else if (event.type === "closed") {
      const message = await diagnose(connection, signal);
      if (connected !== false && !signal?.aborted) onState?.({ connected: false, message });
      connected = false;
    }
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
