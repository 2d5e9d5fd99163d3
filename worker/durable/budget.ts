import { RpcTarget } from "cloudflare:workers";
import { z } from "zod";
import { log } from "../core/log.ts";
import { iso, SECOND } from "../core/time.ts";
import type { BudgetHealth } from "../dashboard/rules/team.ts";
import {
  type Budget,
  type Cost,
  hasMoved,
  MOST_AT_ONCE,
  type Pause,
  pointsOf,
  RESOURCES,
  type Resource,
  rateLimitedUntil,
  SECONDARY_LIMITS,
  type SecondaryLimit,
} from "../github/rate-limits.ts";
import type { ObjectContext } from "./base-object.ts";
import type { Deferral, Lease, LeaseRequest, Priority, Report } from "./leases.ts";
import { copy, openState, record, type State } from "./schema.ts";

/**
 * Each priority may fill its `share` of a secondary limit, and leaves a `reserve` of the hour's budget, so there is
 * always room for the one above it. The last tenth is for what is not counted here, such as a person's own comments.
 */
const PRIORITIES: Record<Priority, { share: number; reserve: number }> = {
  urgent: { share: 0.9, reserve: 0 },
  background: { share: 0.7, reserve: 0.1 },
  spare: { share: 0.5, reserve: 0.5 },
};

const LEASE_LIFE = 2 * SECOND;
/** For a request to reach GitHub, or the report that it is slow to reach us. */
const TRANSIT = SECOND;
/** A lease covers so many more reads while less than `QUIET_SHARE` of the limits is taken. They count even if unused. */
const MORE_READS = 4;
const QUIET_SHARE = 0.3;
/** How soon a request looks again for a free slot. */
const SLOT_POLL = 100;
/** Charges outlast hibernation, but for fewer points than this, which spares a row for each request. */
const UNSAVED_POINTS = 20;

interface Charge {
  amount: number;
  until: number;
}

const resource = z.enum(RESOURCES);
const budget = z.object({ limit: z.number(), remaining: z.number(), resetAt: z.number() });

export const budgetSchema = {
  budgets: record("budget", z.partialRecord(resource, budget), {}, [(graphql) => (graphql ? { graphql } : {})]),
  pausedUntil: record("paused-until", z.partialRecord(resource, z.number()), {}, [
    (until) => ({ core: until, graphql: until, search: until }),
  ]),
  charges: copy<Partial<Record<SecondaryLimit, Charge[]>>>("secondary-charges", 1, {}),
};

/** What one identity, an installation or a person, may still ask of GitHub. All of its tokens share this. */
export class ApiBudget extends RpcTarget {
  readonly #state: State<typeof budgetSchema>;
  #charges: Partial<Record<SecondaryLimit, Charge[]>> | undefined;
  #unsavedPoints = 0;
  /** The requests that may be under way. */
  readonly #slots = new Map<string, Charge>();
  /** The last retry time that was given out, for each kind of request. */
  readonly #lastRetries = new Map<string, number>();

  constructor(objectContext: ObjectContext) {
    super();
    this.#state = openState(budgetSchema, objectContext);
  }

  /** Refuses while GitHub has asked us to wait. Spare work is only deferred, since nobody needs to hear of that. */
  async lease(request: LeaseRequest, getToken: () => Promise<string>): Promise<Lease | Deferral> {
    const pausedUntil = this.pausedUntil(request.resource);
    if (pausedUntil && request.priority !== "spare") throw rateLimitedUntil(pausedUntil);

    const token = await getToken();
    const roomAt = this.#roomAt(request);
    if (roomAt > Date.now()) return { retryAt: this.#spaced(request, roomAt) };

    return { token, budget: this.of(request.resource), ...this.#grant(request) };
  }

  report({ resource, budget, pause, slot }: Report): void {
    const { budgets } = this.#state;
    if (budget && hasMoved(this.of(resource), budget)) budgets.set({ ...budgets.get(), [resource]: budget });
    if (pause) this.pause(pause);
    if (slot) this.#slots.set(slot.id, { amount: 1, until: slot.until });
  }

  /** The last figure that GitHub gave. */
  of(resource: Resource): Budget | undefined {
    return this.#state.budgets.get()[resource];
  }

  pausedUntil(resource: Resource): number | undefined {
    const until = this.#state.pausedUntil.get()[resource] ?? 0;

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

  pause({ resource, until }: Pause): void {
    for (const paused of resource ? [resource] : RESOURCES) {
      if (until <= (this.pausedUntil(paused) ?? Date.now())) continue;

      this.#state.pausedUntil.set({ ...this.#state.pausedUntil.get(), [paused]: until });
      log("rate-limited", { resource: paused, until: iso(until) });
    }
  }

  /** From when there are GraphQL points to spare. */
  spareFrom(): number {
    return this.#affordableAt("graphql", "spare");
  }

  /** From when the hour's budget has enough left for work of this priority. */
  #affordableAt(resource: Resource, priority: Priority): number {
    const budget = this.of(resource);

    return budget && budget.remaining < budget.limit * PRIORITIES[priority].reserve ? budget.resetAt : 0;
  }

  #roomAt(request: LeaseRequest): number {
    const { resource, priority } = request;
    const { share } = PRIORITIES[priority];

    return Math.max(
      this.pausedUntil(resource) ?? 0,
      this.#affordableAt(resource, priority),
      this.#pointsFitAt(request, share, 0),
      this.#hasSlots(1, share) ? 0 : Date.now() + SLOT_POLL,
    );
  }

  #pointsFitAt(cost: Cost, share: number, more: number): number {
    const times = pointsOf(cost).map(([limit, points]) => {
      let room = share * SECONDARY_LIMITS[limit].most - points - more;

      const inTheWay = this.#chargesOn(limit).findLast(({ amount }) => {
        room -= amount;
        return room < 0;
      });
      return inTheWay?.until ?? 0;
    });

    return Math.max(...times);
  }

  #hasSlots(wanted: number, share: number): boolean {
    let taken = 0;
    for (const [id, { amount, until }] of this.#slots) {
      if (until > Date.now()) taken += amount;
      else this.#slots.delete(id);
    }

    return taken + wanted <= share * MOST_AT_ONCE;
  }

  #chargesOn(limit: SecondaryLimit): Charge[] {
    this.#charges ??= this.#state.charges.get();

    return this.#charges[limit]?.filter(({ until }) => until > Date.now()) ?? [];
  }

  /** A backlog comes back one by one, at the pace that its share allows, and not all at once. */
  #spaced(request: LeaseRequest, roomAt: number): number {
    const { priority, resource, kind } = request;
    if (priority === "urgent") return roomAt;

    const gaps = pointsOf(request).map(([limit, points]) => {
      const { most, period } = SECONDARY_LIMITS[limit];
      return (period * points) / (most * PRIORITIES[priority].share);
    });

    const key = `${priority} ${resource} ${kind}`;
    const retryAt = Math.max(roomAt, Math.ceil((this.#lastRetries.get(key) ?? 0) + Math.max(...gaps)));
    this.#lastRetries.set(key, retryAt);
    return retryAt;
  }

  #grant(request: LeaseRequest): Pick<Lease, "reads" | "until" | "slot"> {
    const isQuiet = this.#hasSlots(1 + MORE_READS, QUIET_SHARE);
    const getsMore = request.wantsMore && isQuiet && this.#pointsFitAt(request, QUIET_SHARE, MORE_READS) === 0;
    const reads = getsMore ? MORE_READS : 0;
    const until = Date.now() + LEASE_LIFE;

    const id = crypto.randomUUID();
    this.#slots.set(id, { amount: 1 + reads, until: until + TRANSIT });

    for (const [limit, points] of pointsOf(request)) {
      const charge = { amount: points + reads, until: until + TRANSIT + SECONDARY_LIMITS[limit].period };
      const charges = [...this.#chargesOn(limit), charge];
      this.#charges = { ...this.#charges, [limit]: charges };
      this.#unsavedPoints += charge.amount;
    }

    if (request.kind === "content" || this.#unsavedPoints >= UNSAVED_POINTS) {
      this.#state.charges.set(this.#charges ?? {});
      this.#unsavedPoints = 0;
    }

    return { reads, until, slot: isQuiet ? undefined : id };
  }
}
