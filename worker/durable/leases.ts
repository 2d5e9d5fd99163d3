import type { Config } from "../core/config.ts";
import type { RepoRef } from "../core/reference.ts";
import { SECOND } from "../core/time.ts";
import { connect, type GitHub, type Permit, TIMEOUT } from "../github/client.ts";
import {
  type Budget,
  type Cost,
  hasMoved,
  type Pause,
  type Resource,
  rateLimitedUntil,
} from "../github/rate-limits.ts";

/**
 * `urgent` is for a caller who waits, or a change that an agent must hear of at once. `background` is needed soon, and
 * is tried again if it must wait. `spare` is needed by nobody yet.
 */
export type Priority = "urgent" | "background" | "spare";

/** A request that would have to wait longer fails, and says when to try again. */
const LONGEST_WAIT: Record<Priority, number> = { urgent: 10 * SECOND, background: 2 * SECOND, spare: 0 };

export interface LeaseRequest extends Cost {
  priority: Priority;
  wantsMore?: boolean;
}

/** A token, and room in the budget for one request now and so many more `reads` before `until`. */
export interface Lease {
  token: string;
  reads: number;
  until: number;
  /** Set when many requests are under way. The holder then frees this slot as soon as it has its answer. */
  slot?: string;
  /** The figure that the budget has, so that only a change is reported. */
  budget?: Budget;
}

export interface Deferral {
  retryAt: number;
}

export interface Report {
  resource: Resource;
  budget?: Budget;
  pause?: Pause;
  /** Keeps a slot for a request that outlasts its lease, or frees one. */
  slot?: { id: string; until: number };
}

/** The object that holds an identity's tokens and its budget. */
export interface LeaseSource {
  lease(request: LeaseRequest): Promise<Lease | Deferral>;
  report(report: Report): unknown;
  rejected(token: string): Promise<void>;
}

/** A client that sends each request under a lease. */
export function pacedClient(config: Config, source: LeaseSource, priority: Priority = "urgent"): GitHub {
  return connect(config, {
    rejected: source.rejected,

    async permit(cost) {
      const deadline = Date.now() + LONGEST_WAIT[priority];

      for (;;) {
        const lease = await source.lease({ ...cost, priority });
        if ("token" in lease) return permitUnder(lease, cost, source);
        if (lease.retryAt > deadline) throw rateLimitedUntil(lease.retryAt);

        await scheduler.wait(Math.max(0, lease.retryAt - Date.now()));
      }
    },
  });
}

/** Most requests end within their lease and bring no news, and then the budget is not called again. */
function permitUnder(lease: Lease, { resource }: Cost, source: LeaseSource): Permit {
  let slot = lease.slot;

  // A lost report only leaves a slot taken or a figure old, which must not fail a write that GitHub has made.
  const report = async (news: Omit<Report, "resource">): Promise<void> => {
    await Promise.allSettled([source.report({ resource, ...news })]);
  };

  const timer = setTimeout(() => {
    slot ??= crypto.randomUUID();
    void report({ slot: { id: slot, until: Date.now() + TIMEOUT } });
  }, lease.until - Date.now());

  return {
    token: lease.token,

    async end({ budget, pause, refused }) {
      clearTimeout(timer);
      if (refused || pause) lease.reads = 0;

      const moved = budget && hasMoved(lease.budget, budget) ? budget : undefined;
      lease.budget = moved ?? lease.budget;
      if (moved || pause || slot)
        await report({ budget: moved, pause, slot: slot ? { id: slot, until: 0 } : undefined });
    },
  };
}

/** The leases that one Durable Object holds. Requests of the stateless Worker may share no promise, and so have none. */
export class LeaseCache {
  readonly #held = new Map<string, Lease>();
  readonly #asking = new Map<string, Promise<unknown>>();

  /** Covers a read by a lease that is held or on its way. A write always asks. */
  async take(
    repo: Pick<RepoRef, "id" | "ownerId">,
    request: LeaseRequest,
    ask: LeaseSource["lease"],
  ): Promise<Lease | Deferral> {
    if (request.kind !== "read") return ask(request);

    // A repository that is transferred keeps its id, and needs its new owner's token.
    const key = `${repo.ownerId} ${repo.id} ${request.resource}`;
    if (this.#asking.has(key)) await this.#asking.get(key);

    const held = this.#held.get(key);
    if (held && held.reads > 0 && Date.now() < held.until) {
      held.reads--;
      return held;
    }

    const asking = ask({ ...request, wantsMore: request.priority !== "spare" }).then((lease) => {
      if ("token" in lease) this.#held.set(key, lease);
      return lease;
    });

    this.#asking.set(key, asking);
    return asking.finally(() => this.#asking.delete(key));
  }
}
