import { RpcTarget } from "cloudflare:workers";
import type { Ground } from "../shell.ts";

/** The one-shot watches on this repository's builds. */
export class BuildWatches extends RpcTarget {
  constructor(_parts: Ground) {
    super();
  }
}
