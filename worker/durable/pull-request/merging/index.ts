import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "../parts.ts";

/** Every way in which this pull request is merged. */
export class Merging extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
