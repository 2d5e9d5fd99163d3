import { RpcTarget } from "cloudflare:workers";
import { SECOND } from "../../core/time.ts";
import type { Services } from "../../durable/repository/services.ts";
import type { Cell, Collection } from "../../durable/store.ts";

/** Longer than any one request to GitHub can take, so a turn renewed before the merge outlasts it. */
const LEASE = 45 * SECOND;
const LONGEST_WAIT = 25 * SECOND;
const LOOK_EVERY = 25;
const LONGEST_LAG = 30 * SECOND;

interface Lease {
  /** The pull request that has the turn. */
  holder: number;
  expiresAt: number;
}

/** The turn to merge into each base branch. It is stored and it expires, so a holder that dies blocks nobody for long. */
export class MergeLease extends RpcTarget {
  readonly #leases: Collection<Lease>;
  /** The tips that recent merges moved their bases away from. */
  readonly #formerTips: Cell<{ base: string; sha: string; at: number }[]>;

  constructor({ state }: Services) {
    super();
    this.#leases = state.mergeLeases;
    this.#formerTips = state.formerTips;
  }

  /** Waits for the turn, and says whether it came in time. */
  async take(base: string, holder: number): Promise<boolean> {
    for (const giveUpAt = Date.now() + LONGEST_WAIT; Date.now() < giveUpAt; await scheduler.wait(LOOK_EVERY)) {
      for (const [key, { expiresAt }] of this.#leases.all()) if (expiresAt <= Date.now()) this.#leases.delete(key);
      if ((this.#leases.get(base)?.holder ?? holder) !== holder) continue;

      this.#leases.set(base, { holder, expiresAt: Date.now() + LEASE });
      return true;
    }

    return false;
  }

  /** Renews the turn, unless it has passed to another, or the holder judged a read from before the last merge. */
  confirm(base: string, holder: number, judgedTip: string | undefined): boolean {
    const lagging = this.#recentTips().some((tip) => tip.base === base && tip.sha === judgedTip);
    if (lagging || this.#leases.get(base)?.holder !== holder) return false;

    this.#leases.set(base, { holder, expiresAt: Date.now() + LEASE });
    return true;
  }

  release(base: string, holder: number, mergedOnto?: string): void {
    if (mergedOnto) this.#formerTips.set([...this.#recentTips(), { base, sha: mergedOnto, at: Date.now() }]);
    if (this.#leases.get(base)?.holder === holder) this.#leases.delete(base);
  }

  #recentTips(): { base: string; sha: string; at: number }[] {
    return this.#formerTips.get().filter(({ at }) => Date.now() < at + LONGEST_LAG);
  }
}
