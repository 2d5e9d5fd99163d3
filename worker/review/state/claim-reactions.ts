import type { Agent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { unless } from "../../core/problem.ts";
import { SECOND } from "../../core/time.ts";
import { githubAs } from "../../durable/env.ts";
import type { Pull, PullModule } from "../../durable/pull-request/pull.ts";
import type { Collection } from "../../durable/store.ts";
import { addEyes, removeReaction } from "../../github/reviews.ts";
import { liveClaims } from "../rules/claims.ts";

/** Keeps the marker's request clear of the claim's own answer. */
const DELAY = SECOND / 2;

interface Marker {
  agent: Agent;
  wanted: boolean;
  dueAt: number;
  /** `sent` may or may not be on GitHub. `not-ours` is the person's own reaction, or one that GitHub would not take. */
  state: "unsent" | "sent" | "not-ours" | { id: string };
}

function isPending({ wanted, state }: Marker): boolean {
  return !wanted || state === "unsent" || state === "sent";
}

/** Shows an 👀 reaction for each login that has a live claim. It is only a sign for people: no decision reads it. */
export class ClaimReactions implements PullModule {
  readonly #pull: Pull;
  readonly #markers: Collection<Marker>;

  constructor(pull: Pull) {
    this.#pull = pull;
    this.#markers = pull.objectContext.store.collection("review-markers");

    const pending = (): [string, Marker][] => [...this.#markers.all()].filter(([, marker]) => isPending(marker));
    pull.objectContext.scheduler.addEach({
      name: "claim marker",
      due: () => pending().map(([key, { dueAt }]) => [key, dueAt]),
      run: (key) => this.#sync(key),
    });
  }

  reconcile(evaluation: Evaluation): undefined {
    const claims = liveClaims({ ...evaluation, records: this.#pull.records.review.get() });
    const claimants = new Map(claims.map(({ agent }) => [String(agent.userId), agent]));

    for (const [key, marker] of this.#markers.all()) this.#markers.set(key, { ...marker, wanted: claimants.has(key) });
    for (const [key, agent] of claimants) {
      if (this.#markers.get(key)) continue;
      this.#markers.set(key, { agent, wanted: true, dueAt: evaluation.now + DELAY, state: "unsent" });
    }
  }

  async #sync(key: string): Promise<void> {
    const marker = this.#markers.get(key);
    if (!marker) return;

    const { agent, wanted, state } = marker;
    const github = githubAs(this.#pull.env, agent);
    const orGiveUp = <T>(work: Promise<T>): Promise<T | undefined> =>
      unless(["unauthorized", "forbidden", "not-found", "refused"], work);

    // After a lost answer, reacting again is also the way to learn the id of what must be removed.
    if (state === "sent" || (wanted && state === "unsent")) {
      this.#update(key, "sent");
      const reaction = await orGiveUp(addEyes(github, this.#pull.ref));
      return this.#update(key, reaction && (reaction.created || state === "sent") ? { id: reaction.id } : "not-ours");
    }
    if (wanted) return;

    if (typeof state === "object") await orGiveUp(removeReaction(github, this.#pull.ref, state.id));
    if (this.#markers.get(key)?.wanted) this.#update(key, "unsent");
    else this.#markers.delete(key);
  }

  #update(key: string, state: Marker["state"]): void {
    const marker = this.#markers.get(key);
    if (marker) this.#markers.set(key, { ...marker, state });
  }
}
