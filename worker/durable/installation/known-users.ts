import { DAY } from "../../core/time.ts";
import type { ObjectContext } from "../base-object.ts";
import { accountOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Collection } from "../store.ts";

/** An agent can wait on its socket for weeks without asking anything. */
const KEPT_FOR = 30 * DAY;

/** The users who work here. Their accounts may have cached their access, and so must hear when it may have changed. */
export class KnownUsers {
  /** When each last asked, to the day. */
  readonly #seenAt: Collection<number>;
  readonly #notices: Outbox<{ userId: number; repoId?: number }>;

  constructor(objectContext: ObjectContext) {
    this.#seenAt = objectContext.store.collection("visitors");
    this.#notices = new Outbox(objectContext, "access changes", (notice) =>
      accountOf(objectContext.env, notice).access.expire(notice.repoId),
    );
  }

  note(userId: number): void {
    if (Date.now() > (this.#seenAt.get(String(userId)) ?? 0) + DAY) this.#seenAt.set(String(userId), Date.now());
  }

  all(): number[] {
    for (const [user, seenAt] of this.#seenAt.all()) if (Date.now() > seenAt + KEPT_FOR) this.#seenAt.delete(user);

    return [...this.#seenAt.all().keys()].map(Number);
  }

  tell(repoId?: number): void {
    this.#notices.sendAll(
      this.all().map((userId) => ({ lane: String(userId), slot: `of ${repoId}`, message: { userId, repoId } })),
    );
  }
}
