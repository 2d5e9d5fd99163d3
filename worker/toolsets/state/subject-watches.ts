import { z } from "zod";
import type { ObjectContext } from "../../durable/base-object.ts";
import { accountOf } from "../../durable/env.ts";
import type { Outbox } from "../../durable/outbox.ts";
import { outbox, records } from "../../durable/schema.ts";
import type { Collection } from "../../durable/store.ts";
import { expiryOf, type Watch } from "../rules/watch.ts";

const firedSchema = z.object({ userId: z.number(), id: z.string(), news: z.string() });

/** The other end of an account's `Watches`: the watches that another object keeps on its own subjects, and their way back. */
export class SubjectWatches<Kept extends Watch> {
  readonly #watches: Collection<Kept>;
  readonly #outbox: Outbox<z.infer<typeof firedSchema>>;

  constructor(context: ObjectContext, shape: z.ZodType<Kept>) {
    const openOutbox = outbox("fired watches", firedSchema)(context);
    this.#watches = records("watches", shape)(context);
    this.#outbox = openOutbox((fired) => accountOf(context.env, fired).watches.fire(fired.id, fired.news));

    // The account tells the agent of an expiry.
    context.scheduler.addExpiry("expire watches", this.#watches, expiryOf);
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
