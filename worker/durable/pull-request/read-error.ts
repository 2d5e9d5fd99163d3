import { messageOf } from "../../core/log.ts";
import type { Outage } from "../../core/outage.ts";
import { isProblem } from "../../core/problem.ts";
import { SECOND } from "../../core/time.ts";
import type { Priority } from "../leases.ts";
import type { PullContext } from "./schema.ts";

const SHORT_WAIT = 10 * SECOND;

/** Why the snapshot cannot be brought up to date. The next good read clears it. */
export class ReadError {
  readonly #stored: PullContext["state"]["readError"];

  constructor({ state }: PullContext) {
    this.#stored = state.readError;
  }

  get message(): string | undefined {
    return this.#stored.get().message;
  }

  get outage(): Outage | undefined {
    return this.#stored.get().outage;
  }

  /** Since when GitHub has answered "not found". */
  get missingSince(): number | undefined {
    return this.#stored.get().missingSince;
  }

  deferredUntil(priority: Priority): number {
    const { deferred } = this.#stored.get();

    return deferred?.priority === priority ? deferred.until : 0;
  }

  failed(error: unknown): void {
    this.#stored.set({
      message: messageOf(error),
      outage: this.#outageWith(isProblem(error) ? error.retryAt : undefined),
      missingSince: isProblem(error, "not-found") ? (this.missingSince ?? Date.now()) : undefined,
    });
  }

  /** Says whether the wait is a long one. Those who watch are told of that, as they are of an outage. */
  defer(priority: Priority, until: number): boolean {
    this.#stored.set({ ...this.#stored.get(), deferred: { priority, until } });
    if (until < Date.now() + SHORT_WAIT) return false;

    const outage = priority === "spare" ? this.outage : this.#outageWith(until);
    this.#stored.set({ ...this.#stored.get(), message: "It is waiting for spare API budget.", outage });
    return true;
  }

  /** The sweep cannot reach GitHub, so the snapshot may be out of date until it is read again. */
  invalidate(message: string, retryAt?: number): void {
    this.#stored.set({ ...this.#stored.get(), message, outage: this.#outageWith(retryAt) });
  }

  /** The sweep has reached GitHub again, and found no difference. */
  revalidate(message: string): void {
    if (this.message === message) this.clear();
  }

  clear(): void {
    this.#stored.set({});
  }

  #outageWith(retryAt: number | undefined): Outage {
    return { since: this.outage?.since ?? Date.now(), retryAt };
  }
}
