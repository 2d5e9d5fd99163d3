import { RpcTarget } from "cloudflare:workers";
import type { PullRef } from "../../core/reference.ts";
import type { Parts } from "../../durable/pull-request/services.ts";
import { detailOf, type PullDetail } from "../rules/detail.ts";

/** What the dashboard shows of one pull request. */
export class Detail extends RpcTarget {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    super();
    this.#parts = parts;
  }

  async read(ref: PullRef): Promise<PullDetail> {
    const { pull, timeline } = this.#parts;
    const { view, stale } = await pull.lastKnown(ref, {});

    return detailOf({
      view,
      upkeep: { attended: pull.attended, stale, failing: pull.ground.scheduler.failing() },
      review: pull.records.review.get(),
      happenings: timeline.all(),
    });
  }
}
