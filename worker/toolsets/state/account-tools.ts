import { RpcTarget } from "cloudflare:workers";
import type { Parts } from "../../durable/account/services.ts";
import { IssueWrites } from "./issue-writes.ts";
import { Watches } from "./watches.ts";

/** What the GitHub toolsets keep for this user's agents: their watches, and the writes that must not repeat. */
export class GitHubTools extends RpcTarget {
  readonly #watches: Watches;
  readonly #issues: IssueWrites;

  constructor(parts: Parts) {
    super();
    this.#watches = new Watches(parts);
    this.#issues = new IssueWrites(parts.ground);
  }

  get watches(): Watches {
    return this.#watches;
  }

  get issues(): IssueWrites {
    return this.#issues;
  }
}
