import type { Hint } from "../../core/hint.ts";
import type { PullRef } from "../../core/reference.ts";
import { type Status, statusOf } from "../../core/status.ts";
import { Detail } from "../../dashboard/state/detail.ts";
import { HumanReview } from "../../human-review/state/pull-review.ts";
import { Merging } from "../../merge/state/merging.ts";
import { Feedback } from "../../monitor/state/feedback.ts";
import { Monitors } from "../../monitor/state/monitors.ts";
import { Reviews } from "../../review/state/reviews.ts";
import { PullActions } from "../../toolsets/state/pull-actions.ts";
import { Shell } from "../base-object.ts";
import { assemble } from "./services.ts";

/** One pull request: the shared copy of it, and the only writer of our records about it. */
export class PullRequest extends Shell {
  readonly #parts = assemble(this.ground);
  readonly #monitors: Monitors = new Monitors(this.#parts, (agent, wanted) =>
    this.#merging.setAutoMerge(agent, wanted),
  );
  readonly #feedback = new Feedback(this.#parts, this.#monitors);
  readonly #reviews = new Reviews(this.#parts);
  readonly #merging = new Merging(this.#parts);
  readonly #human = new HumanReview(this.#parts);
  readonly #actions = new PullActions(this.#parts);
  readonly #detail = new Detail(this.#parts);

  hint(ref: PullRef, hint: Hint): void {
    this.#parts.pull.adopt(ref);
    this.#parts.pull.reader.hint(hint);
    this.resume();
  }

  doubt(message: string, retryAt?: number): void {
    this.#parts.pull.reader.doubt(message, retryAt);
    this.#parts.pull.byAlarm("settle");
  }

  async status(ref: PullRef, headSha?: string): Promise<Status> {
    const { view, stale } = await this.#parts.pull.lastKnown(ref, { headSha, mergeability: true });

    return statusOf(view, stale, headSha);
  }

  /** Ends its monitors and deletes all that it holds. */
  forget(): void {
    if (this.#parts.pull.known) this.#parts.pull.byAlarm("forget");
  }

  get monitors(): Monitors {
    return this.#monitors;
  }

  get feedback(): Feedback {
    return this.#feedback;
  }

  get reviews(): Reviews {
    return this.#reviews;
  }

  get merging(): Merging {
    return this.#merging;
  }

  get human(): HumanReview {
    return this.#human;
  }

  get actions(): PullActions {
    return this.#actions;
  }

  get detail(): Detail {
    return this.#detail;
  }

  protected override about(): { repo?: string; pr?: number } {
    const { pull } = this.#parts;

    return pull.known ? { repo: pull.ref.repo.name, pr: pull.ref.number } : {};
  }
}
