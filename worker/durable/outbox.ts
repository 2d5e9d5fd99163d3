import { log, messageOf } from "../core/log.ts";
import { DAY, earliest } from "../core/time.ts";
import type { Ground } from "./base-object.ts";
import { retryAfter, type Scheduler } from "./scheduler.ts";
import type { Collection } from "./store.ts";

const PREFIX = "outbox:";
const LANES_AT_ONCE = 32;
const GIVE_UP_AFTER = 7 * DAY;

interface Parcel<Message> {
  message: Message;
  lane: string;
  slot?: string;
  sentAt: number;
  dueAt: number;
  failures: number;
  resumeAt?: number;
}

/** Whether any of the object's outboxes holds a message. */
export function hasUndelivered({ ctx }: Ground): boolean {
  return [...ctx.storage.kv.list({ prefix: PREFIX, limit: 1 })].length > 0;
}

/**
 * Messages to other objects, stored together with the change that caused them and retried until they land. Those in
 * one lane arrive in order, and one lane's trouble does not hold up another. A message can arrive twice.
 */
export class Outbox<Message> {
  readonly #name: string;
  readonly #scheduler: Scheduler;
  readonly #parcels: Collection<Parcel<Message>>;
  readonly #deliver: (message: Message) => Promise<unknown>;
  readonly #underWay = new Map<string, Promise<void>>();
  #lastKey: number | undefined;

  constructor({ store, scheduler }: Ground, name: string, deliver: (message: Message) => Promise<unknown>) {
    this.#name = name;
    this.#scheduler = scheduler;
    this.#parcels = store.collection(PREFIX + name);
    this.#deliver = deliver;

    scheduler.add({
      name,
      dueAt: () => earliest([...this.#heads()].map(([, { dueAt }]) => dueAt)),
      run: () => this.flush(),
    });
    scheduler.onResume(() => {
      for (const [key, { resumeAt, ...parcel }] of this.#heads())
        if (resumeAt) this.#parcels.set(key, { ...parcel, dueAt: resumeAt });
    });
  }

  send(lane: string, message: Message, slot?: string): void {
    this.sendAll([{ lane, message, slot }]);
  }

  /** A message with a `slot` replaces an undelivered one in the same lane and slot. */
  sendAll(messages: Pick<Parcel<Message>, "lane" | "message" | "slot">[]): void {
    const waiting = this.#parcels.all();
    const slots = new Set(messages.filter(({ slot }) => slot).map(({ lane, slot }) => `${lane} ${slot}`));
    for (const [key, { lane, slot }] of waiting) if (slots.has(`${lane} ${slot}`)) this.#parcels.delete(key);

    const now = Date.now();
    this.#lastKey ??= Math.max(0, ...[...waiting.keys()].map(Number));
    for (const message of messages) {
      const key = String(++this.#lastKey).padStart(12, "0");
      this.#parcels.set(key, { ...message, sentAt: now, dueAt: now, failures: 0 });
    }

    this.#startDue();
    this.#scheduler.wake();
  }

  /** Waits until all that is due has landed or failed. */
  async flush(): Promise<void> {
    for (this.#startDue(); this.#underWay.size > 0; this.#startDue()) await Promise.race(this.#underWay.values());
  }

  /** The first parcel of each lane. They are found one by one, since thousands can wait and only a few can start. */
  *#heads(): Generator<[key: string, Parcel<Message>]> {
    const lanes = new Set<string>();

    for (const [key, parcel] of this.#parcels.all()) {
      if (!lanes.has(parcel.lane)) yield [key, parcel];
      lanes.add(parcel.lane);
    }
  }

  #startDue(): void {
    for (const [key, parcel] of this.#heads()) {
      const { lane } = parcel;
      if (this.#underWay.size >= LANES_AT_ONCE) return;
      if (this.#underWay.has(lane) || parcel.dueAt > Date.now()) continue;

      this.#underWay.set(
        lane,
        this.#carry(key, parcel).finally(() => this.#underWay.delete(lane)),
      );
    }
  }

  async #carry(key: string, parcel: Parcel<Message>): Promise<void> {
    try {
      // The sender's other writes are stored before anything leaves.
      await null;
      await this.#deliver(parcel.message);
      this.#parcels.delete(key);
    } catch (error) {
      const failures = parcel.failures + 1;
      const { retryAt, resumeAt } = retryAfter(error, failures);
      log("message-failed", { outbox: this.#name, lane: parcel.lane, failures, error: messageOf(error) });

      if (!this.#parcels.get(key) || Date.now() > parcel.sentAt + GIVE_UP_AFTER) this.#parcels.delete(key);
      else this.#parcels.set(key, { ...parcel, failures, dueAt: retryAt, resumeAt });
    }
  }
}
