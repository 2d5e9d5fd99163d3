import { createHmac, randomUUID } from "node:crypto";
import { EventEmitter, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Faults } from "../faults.ts";
import type { Hook } from "../state/records.ts";

export type WebhookEvent = {
  name: string;
  action?: string;
  repo?: string;
  sender: string;
  /** The pull request or issue, where the event names one. */
  number?: number;
  payload: Record<string, unknown>;
};

export type Parcel = { hook: Hook; event: WebhookEvent; installationId?: number; repoId?: number; at: string };
export type Delivery = Omit<Parcel, "event"> &
  Pick<WebhookEvent, "name" | "action"> & { id: number; guid: string; seconds: number; statusCode: number };

const lanes = 8;
const timeoutMs = 10_000;
const reorderWindowMs = 300;
const keptDeliveries = 1000;

function encode({ hook, event }: Parcel, guid: string): RequestInit {
  const json = JSON.stringify(event.payload);
  const isForm = hook.contentType === "form";
  const body = isForm ? new URLSearchParams({ payload: json }).toString() : json;
  const headers = new Headers({
    "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
    "user-agent": "GitHub-Hookshot/sandbox",
    "x-github-event": event.name,
    "x-github-delivery": guid,
    "x-github-hook-id": String(hook.id),
  });

  if (hook.secret) {
    headers.set("x-hub-signature-256", `sha256=${createHmac("sha256", hook.secret).update(body).digest("hex")}`);
  }
  return { method: "POST", headers, body, redirect: "manual" };
}

/** Delivers webhooks as GitHub does: several at once, with ten seconds to answer and no retry. */
export class Courier extends EventEmitter<{ event: [WebhookEvent] }> {
  readonly deliveries: Delivery[] = [];
  readonly #faults: Faults;
  readonly #pending = new Set<Promise<void>>();
  readonly #waiting: (() => void)[] = [];
  readonly #stopped = new AbortController();
  #freeLanes = lanes;
  #lastId = 0;

  constructor(faults: Faults) {
    super();
    this.#faults = faults;
    setMaxListeners(0, this.#stopped.signal);
  }

  send(parcel: Parcel): void {
    if (this.#faults.strikes("dropWebhooks")) return;

    const guid = randomUUID();
    const copies = this.#faults.strikes("duplicateWebhooks") ? 2 : 1;
    for (let copy = 0; copy < copies; copy++) {
      const trip = this.#deliver(parcel, guid).finally(() => this.#pending.delete(trip));
      this.#pending.add(trip);
    }
  }

  async #deliver(parcel: Parcel, guid: string): Promise<void> {
    const shuffle = this.#faults.strikes("reorderWebhooks") ? Math.random() * reorderWindowMs : 0;
    const delay = this.#faults.active.webhookDelayMs + shuffle;
    if (delay > 0) await sleep(delay, undefined, { signal: this.#stopped.signal }).catch(() => {});

    if (this.#freeLanes > 0) this.#freeLanes--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));

    const started = performance.now();
    const statusCode = await this.#post(parcel, guid).catch(() => 0);
    const seconds = (performance.now() - started) / 1000;
    const { event, ...route } = parcel;
    this.deliveries.unshift({
      ...route,
      name: event.name,
      action: event.action,
      id: ++this.#lastId,
      guid,
      seconds,
      statusCode,
    });
    this.deliveries.splice(keptDeliveries);

    const next = this.#waiting.shift();
    if (next) next();
    else this.#freeLanes++;
  }

  async #post(parcel: Parcel, guid: string): Promise<number> {
    const signal = AbortSignal.any([this.#stopped.signal, AbortSignal.timeout(timeoutMs)]);
    const response = await fetch(parcel.hook.url ?? "", { ...encode(parcel, guid), signal });
    await response.arrayBuffer();
    return response.status;
  }

  async idle(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  stop(): void {
    this.#stopped.abort();
  }
}
