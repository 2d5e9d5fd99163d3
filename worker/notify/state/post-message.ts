import { Webhook } from "standardwebhooks";
import { SECOND } from "../../core/time.ts";
import type { Env } from "../../durable/env.ts";
import type { ChannelKind, Destination, Failure } from "../rules/channel.ts";
import type { Message } from "../rules/message.ts";
import { PAYLOADS } from "../rules/payloads.ts";
import { failureOf } from "../rules/refusal.ts";

const TIMEOUT = 10 * SECOND;

export function newSigningSecret(): string {
  return `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
}

function signature(secret: string, id: string, body: string, now: number): Record<string, string> {
  return {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now / SECOND)),
    "webhook-signature": new Webhook(secret).sign(id, new Date(now), body),
  };
}

/** Makes one request, and gives why it failed. The runtime's own errors can hold the URL, so none is passed on. */
export async function postMessage(
  env: Env,
  { kind, url, secret }: Destination & { kind: ChannelKind },
  message: Message & { id: string },
): Promise<Failure | undefined> {
  const now = Date.now();
  const body = JSON.stringify(PAYLOADS[kind](message, now));
  const signed = secret ? signature(secret, message.id, body, now) : {};

  // Unless it is asked to wait, Discord also answers 204 for a message that it then drops.
  const target = new URL(url);
  if (kind === "discord") target.searchParams.set("wait", "true");

  const timeout = AbortSignal.timeout(TIMEOUT);
  try {
    const response = await (env.LOCAL_NETWORK ?? globalThis).fetch(target, {
      method: "POST",
      headers: { "content-type": "application/json", "user-agent": "Pullwire", ...signed },
      body,
      redirect: "manual",
      signal: timeout,
    });
    await response.body?.cancel();

    return response.ok ? undefined : failureOf(kind, response.status, response.headers.get("retry-after"), Date.now());
  } catch {
    return { error: timeout.aborted ? "The service gave no answer in ten seconds." : "The service cannot be reached." };
  }
}
