import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "../parts.ts";

/** The changes that this user's agents have asked them to look at. */
export class Launches extends RpcTarget {
  constructor(_parts: Parts) {
    super();
  }
}
