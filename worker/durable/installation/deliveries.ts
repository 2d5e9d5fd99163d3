import { RpcTarget } from "cloudflare:workers";
import type { Cell, Collection } from "../store.ts";
import type { InstallationContext, LastDelivery } from "./schema.ts";

const REPOSITORIES_KEPT = 1000;

/** When a webhook last came for each repository. The Worker reports a sample, so this can be some seconds behind. */
export class Deliveries extends RpcTarget {
  readonly #last: Collection<LastDelivery>;
  readonly #origin: Cell<string | undefined>;

  constructor({ state }: InstallationContext) {
    super();
    this.#last = state.lastDeliveries;
    this.#origin = state.origin;
  }

  /** The deployment's address, for links in what objects write: the one that GitHub sends its webhooks to. */
  origin(): string | undefined {
    return this.#origin.get();
  }

  note(event: string, repoId: number, origin: string): void {
    this.#origin.set(origin);
    this.#last.set(String(repoId), { at: Date.now(), event, repoId });

    const oldest = this.#newestFirst()[REPOSITORIES_KEPT];
    if (oldest) this.#last.delete(String(oldest.repoId));
  }

  /** The last for any of these repositories, or for any at all. */
  last(repoIds?: number[]): LastDelivery | undefined {
    return this.#newestFirst().find(({ repoId }) => repoIds?.includes(repoId) ?? true);
  }

  #newestFirst(): LastDelivery[] {
    return [...this.#last.all().values()].sort((left, right) => right.at - left.at);
  }
}
