import { z } from "zod";
import { log, messageOf } from "../core/log.ts";
import { DAY, earliest } from "../core/time.ts";
import { retryAfter, type Scheduler } from "./scheduler.ts";
import type { Collection } from "./store.ts";

export const OUTBOX_PREFIX = "outbox:";
const LANES_AT_ONCE = 32;
/** A backlog leaves in groups with a pause between them, so that the work that it causes does not hold up a failing check. */
const GROUP = { size: 8, pause: 40 };
const GIVE_UP_AFTER = 7 * DAY;

const time = z.number();

export const envelopeSchema = z.object({
  lane: z.string(),
  slot: z.string().optional(),
  sentAt: time,
  dueAt: time,
  failures: z.number(),
  resumeAt: time.optional(),
});
type QueuedMessage<Message> = z.infer<typeof envelopeSchema> & { message: Message };

export type Deliver<Message> = (message: Message) => Promise<unknown>;

/** Whether any of the object's outboxes holds a message. */
export function hasUndelivered({ ctx }: { ctx: DurableObjectState }): boolean {
  return [...ctx.storage.kv.list({ prefix: OUTBOX_PREFIX, limit: 1 })].length > 0;
}

/**
 * Messages to other objects, stored together with the change that caused them and retried until they are delivered. Those in
 * one lane arrive in order, and a failure in one does not hold up another. A message can arrive twice.
 */
export class Outbox<Message> {
  readonly #name: string;
  readonly #scheduler: Scheduler;
  readonly #queued: Collection<QueuedMessage<Message>>;
  readonly #deliver: Deliver<Message>;
  readonly #underWay = new Map<string, Promise<void>>();
  #lastKey: number | undefined;

  constructor(
    scheduler: Scheduler,
    name: string,
    queued: Collection<QueuedMessage<Message>>,
    deliver: Deliver<Message>,
  ) {
    this.#name = name;
    this.#scheduler = scheduler;
    this.#queued = queued;
    this.#deliver = deliver;

    scheduler.add({
      name,
      dueAt: () => earliest([...this.#heads()].map(([, { dueAt }]) => dueAt)),
      run: () => this.flush(),
    });
    scheduler.onResume(() => {
      for (const [key, { resumeAt, ...queued }] of this.#heads())
        if (resumeAt) this.#queued.set(key, { ...queued, dueAt: resumeAt });
    });
  }

  send(lane: string, message: Message, slot?: string): void {
    this.sendAll([{ lane, message, slot }]);
  }

  /** A message with a `slot` replaces an undelivered one in the same lane and slot. */
  sendAll(messages: Pick<QueuedMessage<Message>, "lane" | "message" | "slot">[]): void {
    const waiting = this.#queued.all();
    const slots = new Set(messages.filter(({ slot }) => slot).map(({ lane, slot }) => `${lane} ${slot}`));
    for (const [key, { lane, slot }] of waiting) if (slots.has(`${lane} ${slot}`)) this.#queued.delete(key);

    const now = Date.now();
    this.#lastKey ??= Math.max(0, ...[...waiting.keys()].map(Number));
    for (const message of messages) {
      const key = String(++this.#lastKey).padStart(12, "0");
      this.#queued.set(key, { ...message, sentAt: now, dueAt: now, failures: 0 });
    }

    this.#startDue();
    this.#scheduler.wake();
  }

  /** Waits until all that is due has been delivered or has failed. */
  async flush(): Promise<void> {
    for (let started = this.#startDue(); this.#underWay.size > 0; started = this.#startDue()) {
      if (started === GROUP.size) await scheduler.wait(GROUP.pause);
      else await Promise.race(this.#underWay.values());
    }
  }

  /** The first message of each lane. They are found one by one, since thousands can wait and only a few can start. */
  *#heads(): Generator<[key: string, QueuedMessage<Message>]> {
    const lanes = new Set<string>();

    for (const [key, queued] of this.#queued.all()) {
      if (!lanes.has(queued.lane)) yield [key, queued];
      lanes.add(queued.lane);
    }
  }

  /** Says how many it started. */
  #startDue(): number {
    let started = 0;

    for (const [key, queued] of this.#heads()) {
      const { lane } = queued;
      if (started === GROUP.size || this.#underWay.size >= LANES_AT_ONCE) break;
      if (this.#underWay.has(lane) || queued.dueAt > Date.now()) continue;

      this.#underWay.set(
        lane,
        this.#attempt(key, queued).finally(() => this.#underWay.delete(lane)),
      );
      started++;
    }

    return started;
  }

  async #attempt(key: string, queued: QueuedMessage<Message>): Promise<void> {
    try {
      // The sender's other writes are stored before anything leaves.
      await null;
      await this.#deliver(queued.message);
      this.#queued.delete(key);
    } catch (error) {
      const failures = queued.failures + 1;
      const { retryAt, resumeAt } = retryAfter(error, failures);
      log("message-failed", { outbox: this.#name, lane: queued.lane, failures, error: messageOf(error) });

      if (!this.#queued.get(key) || Date.now() > queued.sentAt + GIVE_UP_AFTER) this.#queued.delete(key);
      else this.#queued.set(key, { ...queued, failures, dueAt: retryAt, resumeAt });
    }
  }
}
