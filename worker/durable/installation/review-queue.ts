import { RpcTarget } from "cloudflare:workers";
import { listLabelled } from "../../github/review/requests.ts";
import { unless } from "../../problem.ts";
import { waitsFor } from "../../rules/review/queue.ts";
import type { Reviewer } from "../../rules/review/records.ts";
import type { Row } from "../../rules/row.ts";
import { Cache } from "../cache.ts";
import { githubAsApp, pullRequestOf } from "../env.ts";
import type { Covered } from "./coverage.ts";
import type { Parts } from "./parts.ts";

const READS_AT_ONCE = 6;

function keyOf({ repo, since }: Covered): string {
  return `${repo.id}@${since}`;
}

/** The pull requests that wait for a reviewer. */
export class ReviewQueue extends RpcTarget {
  readonly #parts: Parts;
  /** The repositories whose requests from before we covered them are in the index. */
  readonly #caughtUp: Cache<true>;

  constructor(parts: Parts) {
    super();
    const { store, scheduler } = parts.ground;
    this.#parts = parts;
    this.#caughtUp = new Cache(store, "review-queue", { life: () => Infinity, size: 20_000 });

    scheduler.add({
      name: "earlier review requests",
      dueAt: () => (this.#behind().length > 0 ? 0 : undefined),
      run: async () => {
        for (const covered of this.#behind()) await this.#catchUp(covered);
      },
    });
  }

  /** The caller has checked who may see these repositories. */
  async waitingOn(reviewer: Reviewer, repoIds: number[]): Promise<Row[]> {
    for (const covered of this.#behind()) if (repoIds.includes(covered.repo.id)) await this.#catchUp(covered);

    return this.#parts.index.rows(repoIds).filter((row) => waitsFor(row, reviewer));
  }

  #behind(): Covered[] {
    return this.#parts.coverage.all().filter((covered) => !this.#caughtUp.last(keyOf(covered)));
  }

  /** A new repository's pull requests are read from spare budget. Those under review cannot wait for that. */
  #catchUp(covered: Covered): Promise<true> {
    const { ground, index } = this.#parts;
    const { repo } = covered;

    return this.#caughtUp.get(keyOf(covered), async () => {
      const labelled = await unless(["not-found", "forbidden"], listLabelled(githubAsApp(ground.env, repo), repo));
      const unread = (labelled ?? []).map((number) => ({ repo, number })).filter((ref) => !index.get(ref));

      while (unread.length > 0) {
        const reads = unread.splice(0, READS_AT_ONCE).map((ref) => pullRequestOf(ground.env, ref).reviews.index(ref));
        await Promise.all(reads.map((read) => unless(["not-found"], read)));
      }
      return true;
    });
  }
}
