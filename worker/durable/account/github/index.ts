import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "../parts.ts";

/** What the GitHub toolsets keep for this user's agents: their watches, and the writes that must not repeat. */
export class GitHubTools extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
