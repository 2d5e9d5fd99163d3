import { RpcTarget } from "cloudflare:workers";
import { unless } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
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
    const contained = await unless(
      ["outage", "rate-limited", "not-found"],
      containedObjections(this.#services, evaluation.pull),
    );

    return detailOf({
      evaluation,
      health: { attended: pull.watched, stale, failing: scheduler.failing() },
      review: state.review.get(),
      events: timeline.all(),
      queue,
      contained,
    });
  }
}
