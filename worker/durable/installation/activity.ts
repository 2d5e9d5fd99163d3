import { RpcTarget } from "cloudflare:workers";
import type { Happening } from "../../rules/happening.ts";
import type { PullRef } from "../../rules/reference.ts";
import type { Parts } from "./parts.ts";

/** The team's reviews and merges over time. */
export class Activity extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }

  record(_pull: PullRef, _happening: Happening): void {}
}
