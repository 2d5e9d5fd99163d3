import { RpcTarget } from "cloudflare:workers";
import type { Collection } from "../store.ts";
import type { InstallationContext, LastDelivery } from "./schema.ts";

const REPOSITORIES_KEPT = 1000;

/** When a webhook last came for each repository. The Worker reports a sample, so this can be some seconds behind. */
export class Deliveries extends RpcTarget {
  readonly #last: Collection<LastDelivery>;

  constructor({ state }: InstallationContext) {
    super();
    this.#last = state.lastDeliveries;
  }

  note(event: string, repoId: number): void {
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
