import { RpcTarget } from "cloudflare:workers";
import { SECOND } from "../../rules/time.ts";
import type { Ground } from "../shell.ts";
import type { Collection } from "../store.ts";

/** Longer than any one request to GitHub can take, so a turn renewed before the merge outlasts it. */
const LEASE = 45 * SECOND;
const LONGEST_WAIT = 25 * SECOND;
const LOOK_EVERY = 25;

interface Lease {
  /** The pull request that has the turn. */
  holder?: number;
  expiresAt: number;
  /** The tip that the last merge moved the base away from. A read that still shows it is behind. */
  formerTip?: string;
}

/** The turn to merge into each base branch. It is stored and it expires, so a holder that dies blocks nobody for long. */
export class MergeTurn extends RpcTarget {
  readonly #leases: Collection<Lease>;

  constructor({ store }: Ground) {
    super();
    this.#leases = store.collection("merge-turns");
  }

  /** Waits for the turn, and gives nothing if it does not come in time. */
  async take(base: string, holder: number): Promise<Pick<Lease, "formerTip"> | undefined> {
    for (const giveUpAt = Date.now() + LONGEST_WAIT; Date.now() < giveUpAt; await scheduler.wait(LOOK_EVERY)) {
      const lease = this.#leases.get(base);
      const live = lease && Date.now() < lease.expiresAt ? lease : undefined;
      if (live?.holder !== undefined && live.holder !== holder) continue;

      this.#forgetExpired();
      this.#leases.set(base, { holder, expiresAt: Date.now() + LEASE, formerTip: live?.formerTip });
      return { formerTip: live?.formerTip };
    }

    return undefined;
  }

  /** Says whether the turn is still the holder's. */
  renew(base: string, holder: number): boolean {
    const lease = this.#leases.get(base);
    if (lease?.holder !== holder) return false;

    this.#leases.set(base, { ...lease, expiresAt: Date.now() + LEASE });
    return true;
  }

  release(base: string, holder: number, formerTip?: string): void {
    const lease = this.#leases.get(base);
    if (lease?.holder !== holder) return;

    if (formerTip) this.#leases.set(base, { expiresAt: Date.now() + LEASE, formerTip });
    else this.#leases.delete(base);
  }

  #forgetExpired(): void {
    for (const [base, { expiresAt }] of this.#leases.all()) if (expiresAt <= Date.now()) this.#leases.delete(base);
  }
}
