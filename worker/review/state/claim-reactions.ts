import type { Evaluation } from "../../core/evaluation.ts";
import { unless } from "../../core/problem.ts";
import { SECOND } from "../../core/time.ts";
import { githubAs } from "../../durable/env.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { addEyes, removeReaction } from "../../github/reviews.ts";
import { liveClaims } from "../rules/claims.ts";
import type { ClaimReaction } from "../rules/records.ts";

/** Lets the claim be answered before the reaction is sent. */
const DELAY = SECOND / 2;

function isPending({ wanted, state }: ClaimReaction): boolean {
  return !wanted || state === "unsent" || state === "sent";
}

/** Shows an 👀 reaction for each login that has a live claim. It is only a sign for people: no decision reads it. */
export class ClaimReactions {
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;

    const pending = (): [string, ClaimReaction][] =>
      [...services.state.claimReactions.all()].filter(([, reaction]) => isPending(reaction));
    services.scheduler.addEach({
      name: "claim reaction",
      due: () => pending().map(([key, { dueAt }]) => [key, dueAt]),
      run: (key) => this.#sync(key),
    });
  }

  reconcile(evaluation: Evaluation): undefined {
    const { state } = this.#services;
    const claims = liveClaims({ ...evaluation, records: state.review.get() });
    const claimants = new Map(claims.map(({ agent }) => [String(agent.userId), agent]));

    for (const [key, reaction] of state.claimReactions.all())
      state.claimReactions.set(key, { ...reaction, wanted: claimants.has(key) });
    for (const [key, agent] of claimants) {
      if (state.claimReactions.get(key)) continue;
      state.claimReactions.set(key, { agent, wanted: true, dueAt: evaluation.now + DELAY, state: "unsent" });
    }
  }

  async #sync(key: string): Promise<void> {
    const reaction = this.#services.state.claimReactions.get(key);
    if (!reaction) return;

    const { agent, wanted, state } = reaction;
    const github = githubAs(this.#services.env, agent);
    const orGiveUp = <T>(work: Promise<T>): Promise<T | undefined> =>
      unless(["unauthorized", "forbidden", "not-found", "refused"], work);

    // After a lost answer, reacting again is also the way to learn the id of what must be removed.
    if (state === "sent" || (wanted && state === "unsent")) {
      this.#update(key, "sent");
      const added = await orGiveUp(addEyes(github, this.#services.pull.ref));
      return this.#update(key, added && (added.created || state === "sent") ? { id: added.id } : "not-ours");
    }
    if (wanted) return;

    if (typeof state === "object") await orGiveUp(removeReaction(github, this.#services.pull.ref, state.id));
    if (this.#services.state.claimReactions.get(key)?.wanted) this.#update(key, "unsent");
    else this.#services.state.claimReactions.delete(key);
  }

  #update(key: string, state: ClaimReaction["state"]): void {
    const reaction = this.#services.state.claimReactions.get(key);
    if (reaction) this.#services.state.claimReactions.set(key, { ...reaction, state });
  }
}
