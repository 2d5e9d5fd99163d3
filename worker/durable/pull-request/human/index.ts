import { RpcTarget } from "cloudflare:workers";
import type { PullRef } from "../../../rules/reference.ts";
import type { Parts } from "../parts.ts";

/** Reviews that a person has confirmed as their own. */
export class HumanReview extends RpcTarget {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    super();
    this.#parts = parts;
  }

  /** Always reads: a push whose webhook is still on its way must void a confirmation too. */
  async readHead(ref: PullRef): Promise<string> {
    const { pull } = this.#parts;
    pull.adopt(ref);
    await pull.reader.read();

    return pull.view().pull.headSha;
  }
}
