import { createHmac } from "node:crypto";
import { z } from "zod";
import type { ServerHealth } from "../../../worker/contract.ts";
import { messageOf } from "../../local/errors.ts";
import { retrying } from "../../local/retry.ts";

const TIMEOUT_MS = 10_000;
/** A new version takes some seconds to reach all of Cloudflare, and a first workers.dev address can take minutes. */
const READY_TIMEOUT_MS = 180_000;
const PAUSE_MS = 500;

const healthSchema = z.object({ ok: z.boolean(), version: z.string(), missing: z.array(z.string()) });

export async function readHealth(url: string): Promise<ServerHealth> {
  const response = await request(`${url}/health`);
  const health = healthSchema.safeParse(await response.json().catch(() => undefined)).data;
  if (!health) throw new Error(`${url} answers ${response.status}, and not like Pullwire`);

  return health;
}

export function awaitAnswer(url: string): Promise<void> {
  return retryUntilReady(() => readHealth(url));
}

/** Waits until the Worker is set up and, if it was just given a webhook secret, uses that. */
export function awaitReady(url: string, newSecret?: string): Promise<void> {
  return retryUntilReady(async () => {
    const { ok, missing } = await readHealth(url);
    if (!ok) throw new Error(`it lacks ${missing.join(", ")}`);
    if (newSecret && !(await takesSecret(url, newSecret))) throw new Error("it refuses the new webhook secret");
  });
}

/** Asks with a signed webhook that changes nothing. */
export async function takesSecret(url: string, secret: string): Promise<boolean> {
  const body = "{}";
  const signature = createHmac("sha256", secret).update(body).digest("hex");
  const headers = {
    "content-type": "application/json",
    "x-github-event": "ping",
    "x-hub-signature-256": `sha256=${signature}`,
  };

  const { status } = await request(`${url}/webhook`, { method: "POST", headers, body });
  if (status !== 202 && status !== 401) throw new Error(`${url}/webhook answers ${status}`);
  return status === 202;
}

async function retryUntilReady(check: () => Promise<unknown>): Promise<void> {
  const deadline = Date.now() + READY_TIMEOUT_MS;

  await retrying(check, (error) => {
    if (Date.now() <= deadline) return PAUSE_MS;
    throw new Error(`The Worker is deployed, but ${messageOf(error)}. Fix that, and run this again.`);
  });
}

function request(url: string, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error: Error) => {
    throw new Error(`${new URL(url).origin} cannot be reached (${messageOf(error.cause ?? error)})`);
  });
}
