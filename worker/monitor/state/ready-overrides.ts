import type { Agent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isAccepted } from "../../core/readiness.ts";
import { isOfHead, type Snapshot } from "../../core/snapshot.ts";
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

  /** Pullwire has asked GitHub to merge the base into this head or, with `undefined`, was refused. */
  expectUpdate(headSha: string | undefined): void {
    this.#state.updatingFrom.set(headSha);
  }

  /** A hold ends with the next push, but our update of the branch brings none of the work that it waits for. */
  keepHoldAfterUpdate({ headSha }: Snapshot): void {
    const before = this.#state.updatingFrom.get();
    const override = this.#state.override.get();
    if (before === undefined || before === headSha) return;

    if (override?.kind === "held" && override.headSha === before) this.hold(headSha, override.by);
    this.expectUpdate(undefined);
  }

  /** Nor does a rebase bring any, and the approvals and auto-merge that it keeps would land what was held. */
  keepHoldOfSameDiff(pull: Snapshot): void {
    const override = this.#state.override.get();

    if (override?.kind === "held" && isOfHead(pull, override.headSha)) this.hold(pull.headSha, override.by);
  }

  /** Both kinds end with their head. An acceptance also ends with the first blocker that it does not cover. */
  dropIfOutdated(evaluation: Evaluation): void {
    if (evaluation.override?.kind === "held" && evaluation.pull.comparing) return;

    const confirmed = evaluation.blockers.filter(({ code }) => code !== "unconfirmed");

    if (evaluation.override?.headSha !== evaluation.pull.headSha) this.#state.override.set(undefined);
    else if (!isAccepted(confirmed, evaluation)) this.dropAcceptance();
  }
}
