import { RpcTarget } from "cloudflare:workers";
import { batches } from "../../core/lists.ts";
import { unless } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Row } from "../../core/row.ts";
import { githubAsApp, pullRequestOf } from "../../durable/env.ts";
import type { Covered } from "../../durable/installation/schema.ts";
import type { Services } from "../../durable/installation/services.ts";
import { listLabelled } from "../../github/reviews.ts";
import { waitsFor } from "../rules/queue.ts";
import type { Reviewer } from "../rules/records.ts";

export const CATCH_UP = "earlier review requests";

const READS_AT_ONCE = 6;

function keyOf({ repo, since }: Covered): string {
  return `${repo.id}@${since}`;
}

/** The pull requests that wait for a reviewer. */
export class ReviewQueue extends RpcTarget {
  readonly #services: Services;

  constructor(services: Services) {
    super();
    this.#services = services;

    services.scheduler.addEach({
      name: CATCH_UP,
      due: () => this.#behind().map(({ repo }) => [String(repo.id), 0]),
      run: async (id) => {
        const covered = services.coverage.get({ id: Number(id) });
        if (covered) await this.#catchUp(covered);
      },
    });
  }

  /** The caller has checked who may see these repositories. */
  async waitingOn(reviewer: Reviewer, repoIds: number[]): Promise<{ rows: Row[]; unlisted: string[] }> {
    const errors = new Map<string, unknown>();
    for (const covered of this.#behind().filter(({ repo }) => repoIds.includes(repo.id)))
      await this.#catchUp(covered).catch((error: unknown) => errors.set(covered.repo.name, error));

    const rows = this.#services.index.rows(repoIds).filter((row) => waitsFor(row, reviewer));

    // A repository that cannot be listed is retried and shown in Health. It fails only a question about nothing else.
    if (rows.length === 0 && errors.size > 0 && errors.size === repoIds.length) throw [...errors.values()][0];
    return { rows, unlisted: [...errors.keys()] };
  }

  #behind(): Covered[] {
    const { coverage, state } = this.#services;
    return coverage.all().filter((covered) => !state.reviewsLoaded.last(keyOf(covered)));
  }

  /** A new repository's pull requests are read from spare budget. Those under review cannot wait for that. */
  #catchUp(covered: Covered): Promise<true> {
    const { env, index, state } = this.#services;
    const { repo } = covered;

    return state.reviewsLoaded.get(keyOf(covered), async () => {
      const labelled = await unless(["not-found", "forbidden"], listLabelled(githubAsApp(env, repo), repo));
      const unread = (labelled ?? []).map((number) => ({ repo, number })).filter((ref) => !index.get(ref));

      const errors: unknown[] = [];
      const read = (ref: PullRef): Promise<unknown> =>
        unless(["not-found"], pullRequestOf(env, ref).reviews.index(ref)).catch((error) => errors.push(error));

      for (const refs of batches(unread, READS_AT_ONCE)) await Promise.all(refs.map(read));
      if (errors.length > 0) throw errors[0];
      return true;
    });
  }
}
