import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "../parts.ts";

/** Reviews that a person has confirmed as their own. */
export class HumanReview extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
