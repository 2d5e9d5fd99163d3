import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "./parts.ts";

/** What the dashboard shows of one pull request. */
export class Detail extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
