import type { Evaluation } from "../../core/evaluation.ts";
import { DAY } from "../../core/time.ts";
import { hasUndelivered } from "../outbox.ts";
import type { BaseServices } from "./pull.ts";

const KEPT_AFTER_CLOSE = 30 * DAY;

/** Erases the object a month after its pull request closed, or as soon as GitHub no longer has it. */
export class Expiry {
  readonly #services: BaseServices;

  constructor(services: BaseServices) {
    const { store, scheduler } = services;
    this.#services = services;

    scheduler.add({
      name: "erase",
      dueAt: () => this.#dueAt(),
      run: async () => {
        if (this.#dueAt() !== undefined) await store.erase();
      },
    });
  }

  reconcile({ pull, now }: Evaluation): undefined {
    const { state } = this.#services;
    const eraseAt = state.eraseAt.get();

    // While an erasure waits for its messages, only a newer read calls it off.
    if (eraseAt !== undefined && pull.readAt <= eraseAt && eraseAt <= now) return;

    state.eraseAt.set(pull.state === "open" ? undefined : (eraseAt ?? now + KEPT_AFTER_CLOSE));
  }

  gone(): void {
    this.#services.state.eraseAt.set(Date.now());
    this.#services.scheduler.wake();
  }

  /** Erasing would take undelivered messages with it, so it waits for them. */
  #dueAt(): number | undefined {
    const eraseAt = this.#services.state.eraseAt.get();

    return eraseAt !== undefined && eraseAt <= Date.now() && hasUndelivered(this.#services) ? undefined : eraseAt;
  }
}
