import { RpcTarget } from "cloudflare:workers";
import type { Services } from "../../durable/account/services.ts";
import { IssueWrites } from "./issue-writes.ts";
import { Watches } from "./watches.ts";

/** What the GitHub toolsets keep for this user's agents: their watches, and the writes that must not repeat. */
export class GitHubTools extends RpcTarget {
  readonly #watches: Watches;
  readonly #issues: IssueWrites;

  constructor(services: Services) {
    super();
    this.#watches = new Watches(services);
    this.#issues = new IssueWrites(services.objectContext);
  }

  get watches(): Watches {
    return this.#watches;
  }

  get issues(): IssueWrites {
    return this.#issues;
  }
}
