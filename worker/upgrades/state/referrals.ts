import type { Agent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isProblem, unless } from "../../core/problem.ts";
import type { Reason } from "../../core/reason.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import type { Reviews } from "../../review/index.ts";
import { isInPlay, referralOf } from "../rules/referral.ts";
import type { Step } from "../rules/step.ts";

/** Passes an upgrade that the gate refuses to the policy's reviewers. After them, or without any, it is a person's turn. */
export class Referrals {
  readonly #services: Services;
  readonly #reviews: Reviews;
  #asking?: Promise<void>;

  constructor(services: Services, reviews: Reviews) {
    this.#services = services;
    this.#reviews = reviews;

    services.scheduler.add({
      name: "refer upgrade",
      dueAt: () => (services.state.upgradeReferral.get()?.note ? 0 : undefined),
      run: () => this.#ask(),
    });
  }

  get isOpen(): boolean {
    return this.#services.state.upgradeReferral.get() !== undefined;
  }

  /** Takes the gate's lasting reasons. With none, an earlier referral ends. */
  note({ policy, stale }: Evaluation, agent: Agent, reasons: Reason[], steps: readonly Step[]): void {
    const { state, pull } = this.#services;
    if (stale || !isInPlay(reasons)) return;

    const referral = reasons.length > 0 ? referralOf(agent, reasons, steps, policy) : undefined;
    if (referral?.key === state.upgradeReferral.get()?.key) return;

    state.upgradeReferral.set(referral);
    pull.reconcile();
  }

  /** Lets a caller find the review asked for. Call it without the lock. Where GitHub fails, the task tries again. */
  async flush(): Promise<void> {
    await unless(["outage", "rate-limited"], this.#ask());
  }

  #ask(): Promise<void> {
    this.#asking ??= this.#askReviewers().finally(() => {
      this.#asking = undefined;
    });

    return this.#asking;
  }

  async #askReviewers(): Promise<void> {
    const { state, pull } = this.#services;
    const due = state.upgradeReferral.get();
    if (!due?.note) return;

    const { note, ...referral } = due;
    try {
      await this.#reviews.ask(pull.ref, referral.agent, { note, once: false });
    } catch (error) {
      if (!isProblem(error) || error.kind === "outage" || error.kind === "rate-limited") throw error;
      referral.detail += `; no agent could be asked to review it: ${error.message.replace(/\.$/, "")}`;
    }

    if (state.upgradeReferral.get()?.key === referral.key) state.upgradeReferral.set(referral);
    pull.reconcile();
  }
}
