import { DAY } from "../../rules/time.ts";
import { accountOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Ground } from "../shell.ts";
import type { Collection } from "../store.ts";

/** The users whose accounts may have cached their access here, and so must hear when it may have changed. */
export class Visitors {
  /** When each last asked, to the day. */
  readonly #seenAt: Collection<number>;
  readonly #notices: Outbox<{ userId: number; repoId?: number }>;

  constructor(ground: Ground) {
    this.#seenAt = ground.store.collection("visitors");
    this.#notices = new Outbox(ground, "access changes", (notice) =>
      accountOf(ground.env, notice).access.expire(notice.repoId),
    );
  }

  note(userId: number): void {
    if (Date.now() > (this.#seenAt.get(String(userId)) ?? 0) + DAY) this.#seenAt.set(String(userId), Date.now());
  }

  tell(repoId?: number): void {
    for (const [user, seenAt] of this.#seenAt.all()) if (Date.now() > seenAt + 2 * DAY) this.#seenAt.delete(user);

    const users = [...this.#seenAt.all().keys()];
    this.#notices.sendAll(
      users.map((user) => ({ lane: user, slot: `of ${repoId}`, message: { userId: Number(user), repoId } })),
    );
  }
}
