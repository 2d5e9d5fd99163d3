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
import { Upgrades } from "../../upgrades/state/upgrades.ts";
import { BaseObject } from "../base-object.ts";
import { createServices } from "./services.ts";

/** One pull request: the shared copy of it, and the only writer of our records about it. */
export class PullRequest extends BaseObject {
  readonly #services = createServices(this.objectContext);
  readonly #monitors: Monitors = new Monitors(this.#services, (agent, wanted) =>
    this.#merging.setAutoMerge(agent, wanted),
  );
  readonly #feedback = new Feedback(this.#services, this.#monitors);
  readonly #reviews = new Reviews(this.#services);
  readonly #merging = new Merging(this.#services);
  readonly #upgrades = new Upgrades(this.#services, this.#merging);
  readonly #human = new HumanReview(this.#services);
  readonly #actions = new PullActions(this.#services);
  readonly #detail = new Detail(this.#services);

  hint(ref: PullRef, hint: Hint): void {
    this.#services.pull.adopt(ref);
    this.#services.pull.reader.hint(hint);
    this.resume();
  }

  doubt(message: string, retryAt?: number): void {
    this.#services.pull.reader.doubt(message, retryAt);
    this.#services.pull.byAlarm("settle");
  }

  async status(ref: PullRef, headSha?: string): Promise<Status> {
    const { evaluation, stale } = await this.#services.pull.lastKnown(ref, { headSha, mergeability: true });

    return statusOf(evaluation, stale, headSha);
  }

  /** Ends its monitors and deletes all that it holds. */
  forget(): void {
    if (this.#services.pull.known) this.#services.pull.byAlarm("forget");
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

  get upgrades(): Upgrades {
    return this.#upgrades;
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
    const { pull } = this.#services;

    return pull.known ? { repo: pull.ref.repo.name, pr: pull.ref.number } : {};
  }
}
