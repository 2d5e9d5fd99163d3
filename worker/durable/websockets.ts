import { Problem, problemResponse } from "../core/problem.ts";
import { SECOND } from "../core/time.ts";

/** The codes with which we close a socket. Clients act on them. */
export const REVOKED = 4401;
export const NO_ACCESS = 4403;
export const TRY_AGAIN = 1013;

export function isOpen({ readyState }: WebSocket): boolean {
  return readyState === WebSocket.OPEN;
}

/** Keeps a client's pings from waking the object. */
export function answerPings(ctx: DurableObjectState): void {
  ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
}

/** Opens a socket that lets the object hibernate. `attachment` is all that is known of it afterwards. */
export function accept(
  ctx: DurableObjectState,
  tag: string,
  attachment: object,
): { socket: WebSocket; response: Response } {
  const { 0: client, 1: socket } = new WebSocketPair();
  ctx.acceptWebSocket(socket, [tag]);
  socket.serializeAttachment(attachment);

  return { socket, response: new Response(null, { status: 101, webSocket: client }) };
}

/** Nobody knows when one will close, so the wait that it asks for only keeps a client from spinning. */
export function tooMany(held: string): Response {
  const message = `${held} open, which is the limit. Close one first.`;

  return problemResponse(new Problem("rate-limited", message, { retryAt: Date.now() + 10 * SECOND }));
}
