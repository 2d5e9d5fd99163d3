import { RpcTarget } from "cloudflare:workers";
import type { Services } from "../../durable/pull-request/services.ts";
import { Remarks } from "./pull-comments.ts";
import { Editing } from "./pull-edits.ts";
import { Reading } from "./pull-reads.ts";
import { PullWatches } from "./pull-watches.ts";

/** What the GitHub toolsets read from, do to and watch on this pull request. */
export class PullActions extends RpcTarget {
  readonly #reading: Reading;
  readonly #editing: Editing;
  readonly #remarks: Remarks;
  readonly #watches: PullWatches;

  constructor(services: Services) {
    super();
    this.#reading = new Reading(services);
    this.#editing = new Editing(services);
    this.#remarks = new Remarks(services);
    this.#watches = new PullWatches(services);
  }

  get reading(): Reading {
    return this.#reading;
  }

  get editing(): Editing {
    return this.#editing;
  }

  get remarks(): Remarks {
    return this.#remarks;
  }

  get watches(): PullWatches {
    return this.#watches;
  }
}
