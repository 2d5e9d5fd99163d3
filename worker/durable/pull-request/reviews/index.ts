import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "../parts.ts";

/** Review between agents: requests, claims, rounds and findings. */
export class Reviews extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
