import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "./parts.ts";

/** What this user's agents may do only once the user has confirmed it. */
export class Confirmations extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
