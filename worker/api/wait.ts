import type { InboxPage } from "../core/event.ts";
import { Problem } from "../core/problem.ts";
import { SECOND } from "../core/time.ts";
import type { Filter } from "../durable/account/inbox.ts";
import { openInbox } from "../durable/account/sockets.ts";
import { REVOKED, TRY_AGAIN } from "../durable/websockets.ts";
import type { Call } from "./call.ts";

/** From the start of the call, whatever it did first. A call has 45 seconds, and the rest is for its answer. */
export const WAIT_SECONDS = 40;
/** For a host that asks for progress, which keeps the call alive on both sides. */
export const LONG_WAIT_SECONDS = 1800;
const PROGRESS_EVERY = 10 * SECOND;

/**
 * Waits for the next events after a cursor. The wait is held here, in the stateless Worker, over a socket that lets the
 * account's object hibernate.
 */
export async function waitForEvents(
  call: Call,
  cursor: number,
  filter: Filter,
  seconds = WAIT_SECONDS,
): Promise<InboxPage> {
  const response = await openInbox(call.env, call.agent, { cursor, filter });
  const socket = response.webSocket;
  if (!socket) throw new Problem("rate-limited", (await response.json<{ error: string }>()).error);

  const deadline = call.startedAt + (call.progress ? LONG_WAIT_SECONDS : WAIT_SECONDS) * SECOND;
  const { promise, resolve, reject } = Promise.withResolvers<InboxPage>();
  let page: InboxPage | undefined;
  let timer: number | undefined;
  const finish = (): void => resolve(page ?? { events: [], cursor });

  socket.addEventListener("message", ({ data }) => {
    const received: InboxPage = JSON.parse(String(data));
    if (received.events.length > 0) resolve(received);

    // The clock starts at the first message, so that even the shortest wait gives what is already there.
    page = received;
    timer ??= setTimeout(finish, Math.min(seconds * SECOND, deadline - Date.now()));
  });
  socket.addEventListener("close", ({ code, reason }) => {
    if (code === REVOKED) reject(new Problem("unauthorized", `${reason} Sign in again.`));
    else if (page && code !== TRY_AGAIN) finish();
    else reject(new Problem("outage", `${reason || "The inbox could not be read."} Your cursor stays good.`));
  });
  socket.addEventListener("error", finish);
  call.signal.addEventListener("abort", finish);
  socket.accept();

  // A wait that outlived its host would count as a listening agent, and keep its jobs from runners.
  const heartbeat = setInterval(() => call.progress?.("Still waiting").catch(finish), PROGRESS_EVERY);
  try {
    return await promise;
  } finally {
    clearInterval(heartbeat);
    clearTimeout(timer ?? null);
    if (socket.readyState === WebSocket.OPEN) socket.close(1000);
  }
}
