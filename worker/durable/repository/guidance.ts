import { RpcTarget } from "cloudflare:workers";
import type { Ground } from "../shell.ts";

/** What reviewers are told from the default branch: agents' instructions and the repository's checklists. */
export class Guidance extends RpcTarget {
  constructor(_parts: Ground) {
    super();
  }
}
