// The dashboard uses this too, so nothing here may need Node.
import { backoffMs, LAST_RETRY_MS, pause } from "./retry.ts";

type SocketEvent = { type: "open" } | { type: "message"; data: string } | { type: "closed" };

const HEARTBEAT_MS = 20_000;

/** The events of a WebSocket that is opened again whenever it closes or stops answering, until `signal` ends it. */
export async function* reconnecting(open: () => WebSocket, signal?: AbortSignal): AsyncGenerator<SocketEvent> {
  for (let failures = 0; !signal?.aborted; failures++) {
    const attempted = Date.now();
    yield* readSocket(open(), signal);
    if (signal?.aborted) return;
    yield { type: "closed" };

    if (Date.now() - attempted > LAST_RETRY_MS) failures = 0;
    // A deploy closes every socket at once, so they come back at different moments.
    await pause(backoffMs(failures) * (0.5 + Math.random() / 2), signal);
  }
}

async function* readSocket(socket: WebSocket, signal?: AbortSignal): AsyncGenerator<SocketEvent> {
  const events: SocketEvent[] = [];
  let open = true;
  let heard = false;
  let wake = (): void => {};
  const end = (): void => {
    open = false;
    wake();
  };

  socket.addEventListener("close", end);
  socket.addEventListener("error", end);
  signal?.addEventListener("abort", end);
  socket.addEventListener("open", () => {
    // workerd lets a closed connection linger for ten seconds if the client has never sent anything.
    socket.send("ping");
    events.push({ type: "open" });
    wake();
  });
  socket.addEventListener("message", ({ data }) => {
    heard = true;
    if (data !== "pong") events.push({ type: "message", data });
    wake();
  });

  // After a laptop has slept or changed networks, a socket can look open and be dead.
  const heartbeat = setInterval(() => {
    if (!heard) return end();
    heard = false;
    socket.send("ping");
  }, HEARTBEAT_MS);

  try {
    while (!signal?.aborted && (open || events.length > 0)) {
      const event = events.shift();
      if (event) yield event;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    clearInterval(heartbeat);
    signal?.removeEventListener("abort", end);
    socket.close();
  }
}
