import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "../parts.ts";

/** What the GitHub toolsets read from, do to and watch on this pull request. */
export class PullActions extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
