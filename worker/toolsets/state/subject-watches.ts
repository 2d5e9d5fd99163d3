import type { ObjectContext } from "../../durable/base-object.ts";
import { accountOf } from "../../durable/env.ts";
import { Outbox } from "../../durable/outbox.ts";
import type { Collection } from "../../durable/store.ts";
import { expiryOf, type Watch } from "../rules/watch.ts";

/** The other end of an account's `Watches`: the watches that another object keeps on its own subjects, and their way back. */
export class SubjectWatches<Kept extends Watch> {
  readonly #watches: Collection<Kept>;
  readonly #outbox: Outbox<{ userId: number; id: string; news: string }>;

  constructor(objectContext: ObjectContext) {
    this.#watches = objectContext.store.collection("watches");
    this.#outbox = new Outbox(objectContext, "fired watches", (fired) =>
      accountOf(objectContext.env, fired).watches.fire(fired.id, fired.news),
    );

    // The account tells the agent of an expiry.
    objectContext.scheduler.addExpiry("expire watches", this.#watches, expiryOf);
  }

  all(): Kept[] {
    return [...this.#watches.all().values()];
  }

  put(watch: Kept): void {
    this.#watches.set(watch.id, watch);
  }

  remove(id: string): void {
    this.#watches.delete(id);
  }

  fire({ id, agent: { userId } }: Kept, news: string): void {
    this.remove(id);
    this.#outbox.send(String(userId), { userId, id, news });
  }

  flush(): Promise<void> {
    return this.#outbox.flush();
  }
}
