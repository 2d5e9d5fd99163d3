import { RpcTarget } from "cloudflare:workers";
import { type Budget, rateLimitedUntil } from "../../github/client.ts";
import { log } from "../../log.ts";
import { iso, SECOND } from "../../rules/time.ts";
import type { Ground } from "../shell.ts";
import type { Cell } from "../store.ts";

/** Reads that nobody waits for stop when this share of the hour's points is left. */
const RESERVE = 0.5;
/** They are spread out too, to stay under GitHub's limit on concurrent requests. */
const SPARE_PACE = 40;
const SPARE_BURST = SECOND;

/** The API budget that all of an installation's reads share. */
export class ApiBudget extends RpcTarget {
  readonly #budget: Cell<Budget | undefined>;
  readonly #pausedUntil: Cell<number>;
  #nextSlot = 0;

  constructor({ store }: Ground) {
    super();
    this.#budget = store.cell("budget", undefined);
    this.#pausedUntil = store.cell("paused-until", 0);
  }

  state(): { budget?: Budget; pausedUntil?: number } {
    const pausedUntil = this.#pausedUntil.get();

    return { budget: this.#budget.get(), pausedUntil: pausedUntil > Date.now() ? pausedUntil : undefined };
  }

  /** Stores a figure only when it has moved by a hundredth, which spares a row for each read. */
  note(budget: Budget): void {
    const held = this.#budget.get();
    const close = held?.resetAt === budget.resetAt && held.remaining - budget.remaining < budget.limit / 100;

    if (!close) this.#budget.set(budget);
  }

  pause(until: number): void {
    if (until <= this.#pausedUntil.get()) return;

    this.#pausedUntil.set(until);
    log("rate-limited", { until: iso(until) });
  }

  /** Refuses while GitHub has asked us to wait. */
  check(): void {
    if (Date.now() < this.#pausedUntil.get()) throw rateLimitedUntil(this.#pausedUntil.get());
  }

  /** From when there are points to spare. */
  spareFrom(): number {
    const budget = this.#budget.get();

    return budget && budget.remaining < budget.limit * RESERVE ? budget.resetAt : 0;
  }

  /** Reserves a time for a read that nobody waits for. */
  spareSlot(): number {
    this.#nextSlot = Math.max(this.#nextSlot, Date.now() - SPARE_BURST, this.spareFrom()) + SPARE_PACE;

    return this.#nextSlot;
  }
}
