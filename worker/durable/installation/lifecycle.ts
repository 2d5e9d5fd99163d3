import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "./parts.ts";

/** Follows the App as it is installed and removed, and repositories as they come, move and go. */
export class Lifecycle extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
