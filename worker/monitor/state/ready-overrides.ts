import type { Agent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isAccepted } from "../../core/readiness.ts";
import type { PullContext } from "../../durable/pull-request/schema.ts";

/** Keeps the one hold or acceptance that overrides readiness. */
export class ReadyOverrides {
  readonly #state: PullContext["state"];

  constructor({ state }: PullContext) {
    this.#state = state;
  }

  /** `by` is absent where a person removed the label. */
  hold(headSha: string, by?: Agent): void {
    this.#state.override.set({ kind: "held", headSha, by });
  }

  accept(headSha: string, keys: string[]): void {
    this.#state.override.set({ kind: "accepted", headSha, keys });
  }

  dropAcceptance(): void {
    if (this.#state.override.get()?.kind === "accepted") this.#state.override.set(undefined);
  }

  /** Both kinds end with their head. An acceptance also ends with the first blocker that it does not cover. */
  dropIfOutdated(evaluation: Evaluation): void {
    const confirmed = evaluation.blockers.filter(({ code }) => code !== "unconfirmed");

    if (evaluation.override?.headSha !== evaluation.pull.headSha) this.#state.override.set(undefined);
    else if (!isAccepted(confirmed, evaluation)) this.dropAcceptance();
  }
}
