import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "./parts.ts";

/** The pull requests that wait for a reviewer. */
export class ReviewQueue extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
