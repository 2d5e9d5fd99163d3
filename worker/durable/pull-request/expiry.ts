import type { Evaluation } from "../../core/evaluation.ts";
import { DAY } from "../../core/time.ts";
import { hasUndelivered } from "../outbox.ts";
import type { Cell } from "../store.ts";
import type { Pull, PullModule } from "./pull.ts";

const KEPT_AFTER_CLOSE = 30 * DAY;

/** Erases the object a month after its pull request closed, or as soon as GitHub no longer has it. */
export class Expiry implements PullModule {
  readonly #pull: Pull;
  readonly #eraseAt: Cell<number | undefined>;

  constructor(pull: Pull) {
    const { store, scheduler } = pull.objectContext;
    this.#pull = pull;
    this.#eraseAt = store.cell("erase-at", undefined);

    scheduler.add({
      name: "erase",
      dueAt: () => this.#dueAt(),
      run: async () => {
        if (this.#dueAt() !== undefined) await store.erase();
      },
    });
  }

  reconcile({ pull, now }: Evaluation): undefined {
    const eraseAt = this.#eraseAt.get();

    // While an erasure waits for its messages, only a newer read calls it off.
    if (eraseAt !== undefined && pull.readAt <= eraseAt && eraseAt <= now) return;

    this.#eraseAt.set(pull.state === "open" ? undefined : (eraseAt ?? now + KEPT_AFTER_CLOSE));
  }

  gone(): void {
    this.#eraseAt.set(Date.now());
    this.#pull.objectContext.scheduler.wake();
  }

  /** Erasing would take undelivered messages with it, so it waits for them. */
  #dueAt(): number | undefined {
    const eraseAt = this.#eraseAt.get();

    return eraseAt !== undefined && eraseAt <= Date.now() && hasUndelivered(this.#pull.objectContext)
      ? undefined
      : eraseAt;
  }
}
