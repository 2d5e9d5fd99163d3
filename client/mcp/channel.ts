import { setTimeout as sleep } from "node:timers/promises";
import type { InboxPage, SubscriptionChange } from "../../worker/contract.ts";
import type { Connection } from "../local/connection.ts";
import { messageOf } from "../local/errors.ts";
import { DUTY, reportOutage as onState, readInbox, recipientOf } from "../local/inbox.ts";
import { statePath } from "../local/settings.ts";
import { Subscriptions } from "./subscriptions.ts";

export type Push = (event: { kind: string; text: string; pr?: string }) => Promise<void>;

/** A host that only checks that the bridge starts is gone by then, and so uses up no waiting report. */
const RESUME_AFTER_MS = 1500;

/** Pushes the events of one conversation's subscriptions to its host. */
export class Channel {
  readonly #connection: Connection;
  readonly #subscriptions: Subscriptions;
  readonly #push: Push;
  #changes: Promise<void> = Promise.resolve();
  #reader: { stop: AbortController; ended: Promise<void> } | undefined;

  constructor(connection: Connection, directory: string, push: Push) {
    this.#connection = connection;
    this.#subscriptions = new Subscriptions(statePath(connection.settings, "bridge", directory));
    this.#push = push;
  }

  /** Carries on for the bridges that have ended in this project. */
  async open(duty: boolean): Promise<void> {
    const [now] = await Promise.all([duty ? this.#now().catch(report) : undefined, sleep(RESUME_AFTER_MS)]);

    this.#change(() => {
      this.#subscriptions.inherit();
      if (typeof now === "number") this.#subscriptions.add(DUTY, now);
      else this.#subscriptions.remove([DUTY]);
    });
  }

  /** Follows what a tool's result subscribed to, and stops following what it ended. */
  apply({ subscription, cursor, unsubscribed }: SubscriptionChange): void {
    if (!subscription && !unsubscribed) return;

    this.#change(async () => {
      if (subscription)
        this.#subscriptions.add(subscription, cursor ?? this.#subscriptions.cursor ?? (await this.#now()));
      if (unsubscribed) this.#subscriptions.remove(unsubscribed);
    });
  }

  /** A new subscription's first event may have gone by already, so reading starts again from the earliest cursor. */
  #change(edit: () => void | Promise<void>): void {
    const restart = async (): Promise<void> => {
      this.#reader?.stop.abort();
      await this.#reader?.ended;
      await Promise.resolve().then(edit).catch(report);

      const stop = new AbortController();
      this.#reader = { stop, ended: this.#read(stop.signal).catch((error: unknown) => this.#giveUp(error)) };
    };
    this.#changes = this.#changes.then(restart);
  }

  async #read(signal: AbortSignal): Promise<void> {
    const { cursor } = this.#subscriptions;
    if (cursor === undefined) return;

    for await (const page of readInbox(this.#connection, { cursor, signal, onState })) await this.#deliver(page);
  }

  async #deliver({ events, cursor }: InboxPage): Promise<void> {
    for (const event of events) {
      const name = recipientOf(event, (candidate) => this.#subscriptions.isFollowedInProject(candidate));
      if (name && !this.#subscriptions.wants(name, event.id)) continue;

      await this.#push(event);
      if (name && event.last) this.#subscriptions.remove([name]);
    }

    this.#subscriptions.advance(cursor);
  }

  async #now(): Promise<number> {
    for await (const { cursor } of readInbox(this.#connection, { onState })) return cursor;
    throw new Error("The inbox closed before its first page.");
  }

  /** The agent may be asleep until an event comes, so it must hear that none will. */
  async #giveUp(error: unknown): Promise<void> {
    await this.#push({ kind: "error", text: `[Pullwire] Events have stopped. ${messageOf(error)}` }).catch(report);
  }
}

/** Standard output carries the protocol. Hosts keep standard error in their logs. */
function report(problem: unknown): void {
  console.error(`pullwire: ${messageOf(problem)}`);
}
