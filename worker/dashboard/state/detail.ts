import { RpcTarget } from "cloudflare:workers";
import { unless } from "../../core/problem.ts";
import type { Reason } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { repositoryOf } from "../../durable/env.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { containedObjections } from "../../merge/index.ts";
import { detailOf, type PullDetail } from "../rules/detail.ts";

/** What the dashboard shows of one pull request. */
export class Detail extends RpcTarget {
  readonly #services: Services;

  constructor(services: Services) {
    super();
    this.#services = services;
  }

  async read(ref: PullRef): Promise<PullDetail> {
    const { env, state, pull, timeline, scheduler } = this.#services;
    const { evaluation, stale } = await pull.lastKnown(ref, {});
    const entry = state.queueEntry.get();
    const queue = entry && (await repositoryOf(env, ref.repo).queues.placeOf({ ...entry, number: ref.number }));

    return detailOf({
      evaluation,
      health: { attended: pull.watched, stale, failing: scheduler.failing() },
      review: state.review.get(),
      events: timeline.all(),
      queue,
      contained: await this.#contained(evaluation.pull),
    });
  }

  /** The page shows no dry run once it has ended. */
  async #contained(pull: Snapshot): Promise<Reason[] | undefined> {
    if (pull.state !== "open") return undefined;

    return unless(["outage", "rate-limited", "not-found"], containedObjections(this.#services, pull));
  }
}
