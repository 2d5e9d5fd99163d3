import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "./parts.ts";

/** The dashboard's view of the index, and its live updates. */
export class Board extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
