import { RpcTarget } from "cloudflare:workers";
import type { Ground } from "../shell.ts";
import type { Cell } from "../store.ts";

export interface LastDelivery {
  at: number;
  event: string;
  repoId: number;
}

/** When a webhook last came for this account. The Worker reports a sample, so this can be some seconds behind. */
export class Deliveries extends RpcTarget {
  readonly #last: Cell<LastDelivery | undefined>;

  constructor({ store }: Ground) {
    super();
    this.#last = store.cell("last-delivery", undefined);
  }

  note(event: string, repoId: number): void {
    this.#last.set({ at: Date.now(), event, repoId });
  }

  last(): LastDelivery | undefined {
    return this.#last.get();
  }
}
