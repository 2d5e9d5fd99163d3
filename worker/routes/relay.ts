const NO_CODE = [1005, 1006];

/**
 * Passes an object's socket through the Worker. Left to itself, a local workerd sends the object's close frame but
 * keeps the connection until the object idles, unless the client has spoken. The client would learn of it late.
 */
export function relayed(response: Response): Response {
  const inner = response.webSocket;
  if (!inner) return response;

  const { 0: client, 1: outer } = new WebSocketPair();
  pipe(inner, outer);
  pipe(outer, inner);
  return new Response(null, { status: 101, webSocket: client });
}

function pipe(from: WebSocket, to: WebSocket): void {
  const isOpen = (): boolean => to.readyState === WebSocket.OPEN;

  from.addEventListener("message", ({ data }) => isOpen() && to.send(data));
  from.addEventListener(
    "close",
    ({ code, reason }) => isOpen() && to.close(NO_CODE.includes(code) ? 1001 : code, reason),
  );
  from.addEventListener("error", () => isOpen() && to.close(1011));
  from.accept();
}
