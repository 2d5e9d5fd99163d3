import { RpcTarget } from "cloudflare:workers";
import { detailOf, type PullDetail } from "../../rules/dashboard/detail.ts";
import type { PullRef } from "../../rules/reference.ts";
import type { Parts } from "./parts.ts";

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
