import { RpcTarget } from "cloudflare:workers";
import { type BoardQuery, type Slice, sliceOf } from "../../rules/dashboard/board.ts";
import type { Parts } from "./parts.ts";

/** The dashboard's view of the index. Callers have checked who may see the repositories that they name. */
export class Board extends RpcTarget {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    super();
    this.#parts = parts;
  }

  slice(repoIds: number[], query: BoardQuery): Slice {
    return sliceOf(this.#parts.index.rows(repoIds), query, Date.now());
  }
}
