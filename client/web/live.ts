import { computed, signal } from "@preact/signals";
import type { LiveMessage } from "../../worker/contract.ts";
import { pageKey } from "./page-key.ts";
import { withQuery } from "./url.ts";

const HEARTBEAT = 15_000;
const LONGEST_PAUSE = 10_000;

export type Link = "connecting" | "live" | "lost";

/** Hears which pull requests changed, as `owner/name#12`. Without them, any may have. */
type Listener = (changed?: string[]) => void;

const listeners = new Set<Listener>();
const links = signal<Record<string, Link>>({});

/** The worst of the sockets' states. */
export const link = computed<Link>(() => {
  const all = Object.values(links.value);

  return (["lost", "connecting"] as const).find((state) => all.includes(state)) ?? "live";
});

export function onChange(listener: Listener): () => void {
  listeners.add(listener);

  return () => listeners.delete(listener);
}

export function announce(changed?: string[]): void {
  for (const listener of listeners) listener(changed);
}

function report(owner: string, state?: Link): void {
  const { [owner]: _, ...others } = links.peek();
  links.value = state ? { ...others, [owner]: state } : others;
}

/** Runs one socket until it closes, falls silent or is stopped. Says whether it ever opened. */
async function listen(owner: string, stop: AbortSignal): Promise<boolean> {
  const address = `${location.origin.replace("http", "ws")}/api/dashboard/live`;
  const socket = new WebSocket(withQuery(address, { owner, ...pageKey() }));
  const ended = Promise.withResolvers<void>();
  const end = (): void => ended.resolve();
  let opened = false;
  let heard = false;

  socket.onclose = end;
  socket.onopen = () => {
    opened = heard = true;
    report(owner, "live");
    announce();
  };
  socket.onmessage = ({ data }: MessageEvent<string>) => {
    heard = true;
    if (data === "pong") return;

    const message: LiveMessage = JSON.parse(data);
    announce(message.changed);
  };

  // A connection that dies in a tunnel or a sleeping laptop never closes by itself.
  const heartbeat = setInterval(() => {
    if (heard) socket.send("ping");
    else end();
    heard = false;
  }, HEARTBEAT);

  stop.addEventListener("abort", end);
  await ended.promise;

  stop.removeEventListener("abort", end);
  clearInterval(heartbeat);
  socket.close();
  return opened;
}

/** Keeps a socket open to one owner's installation, until `stop`. */
export async function follow(owner: string, stop: AbortSignal): Promise<void> {
  stop.addEventListener("abort", () => report(owner));
  report(owner, "connecting");

  for (let failures = 0; !stop.aborted; failures++) {
    if (await listen(owner, stop)) failures = 0;
    if (stop.aborted) return;

    // A deploy drops every socket for a moment, which is worth no alarm. Asking again shows if the session ended.
    report(owner, failures === 0 ? "connecting" : "lost");
    announce();

    const pause = Math.min(LONGEST_PAUSE, 500 * 2 ** failures) * (0.5 + Math.random() / 2);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
