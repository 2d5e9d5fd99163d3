import { RpcTarget } from "cloudflare:workers";
import type { Ground } from "../shell.ts";

/** The turn to merge into each base branch. */
export class MergeTurn extends RpcTarget {
  constructor(_parts: Ground) {
    super();
  }
}
