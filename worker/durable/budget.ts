import { RpcTarget } from "cloudflare:workers";
import { z } from "zod";
import { log } from "../core/log.ts";
import { iso, SECOND } from "../core/time.ts";
import type { BudgetHealth } from "../dashboard/rules/health.ts";
import { type Budget, type Pause, RESOURCES, type Resource, rateLimitedUntil } from "../github/rate-limits.ts";
import type { ObjectContext } from "./base-object.ts";
import { record } from "./schema.ts";
import type { Cell } from "./store.ts";

/** Reads that nobody waits for stop when this share of the hour's GraphQL points is left. */
const RESERVE = 0.5;
/** They are spread out too, to stay under GitHub's limit on concurrent requests. */
const SPARE_PACE = 40;
const SPARE_BURST = SECOND;

type ByResource<T> = Partial<Record<Resource, T>>;

const resource = z.enum(RESOURCES);
const budget = z.object({ limit: z.number(), remaining: z.number(), resetAt: z.number() });

export const budgetSchema = {
  budgets: record("budget", z.partialRecord(resource, budget), {}, [(graphql) => (graphql ? { graphql } : {})]),
  pausedUntil: record("paused-until", z.partialRecord(resource, z.number()), {}, [
    (until) => ({ core: until, graphql: until, search: until }),
  ]),
};

/** What one identity, an installation or a person, may still ask of GitHub. All of its tokens share this. */
export class ApiBudget extends RpcTarget {
  readonly #budgets: Cell<ByResource<Budget>>;
  readonly #pausedUntil: Cell<ByResource<number>>;
  #nextSlot = 0;

  constructor(objectContext: ObjectContext) {
    super();
    this.#budgets = budgetSchema.budgets(objectContext);
    this.#pausedUntil = budgetSchema.pausedUntil(objectContext);
  }

  /** The last figure that GitHub gave. */
  of(resource: Resource): Budget | undefined {
    return this.#budgets.get()[resource];
  }

  pausedUntil(resource: Resource): number | undefined {
    const until = this.#pausedUntil.get()[resource] ?? 0;

    return until > Date.now() ? until : undefined;
  }

  health(): BudgetHealth[] {
    return RESOURCES.map((resource) => {
      const [budget, until] = [this.of(resource), this.pausedUntil(resource)];
      const left = budget && {
        limit: budget.limit,
        remaining: Date.now() < budget.resetAt ? budget.remaining : budget.limit,
        resetAt: iso(budget.resetAt),
      };

      return { resource, left, pausedUntil: until ? iso(until) : undefined };
    });
  }

  /** Stores a figure only when it has moved by a hundredth or run out, which spares a row for each request. */
  note(resource: Resource, budget: Budget): void {
    const held = this.of(resource);
    const close = held?.resetAt === budget.resetAt && held.remaining - budget.remaining < budget.limit / 100;

    if (!close || budget.remaining === 0) this.#budgets.set({ ...this.#budgets.get(), [resource]: budget });
  }

  pause({ resource, until }: Pause): void {
    for (const paused of resource ? [resource] : RESOURCES) {
      if (until <= (this.pausedUntil(paused) ?? Date.now())) continue;

      this.#pausedUntil.set({ ...this.#pausedUntil.get(), [paused]: until });
      log("rate-limited", { resource: paused, until: iso(until) });
    }
  }

  /** Refuses while GitHub has asked us to wait. */
  check(resource: Resource): void {
    const until = this.pausedUntil(resource);
    if (until) throw rateLimitedUntil(until);
  }

  /** From when there are points to spare. */
  spareFrom(): number {
    const budget = this.of("graphql");

    return budget && budget.remaining < budget.limit * RESERVE ? budget.resetAt : 0;
  }

  /** Reserves a time for a read that nobody waits for. */
  spareSlot(): number {
    this.#nextSlot = Math.max(this.#nextSlot, Date.now() - SPARE_BURST, this.spareFrom()) + SPARE_PACE;

    return this.#nextSlot;
  }
}
