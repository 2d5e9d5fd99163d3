import type { Evaluation } from "../../core/evaluation.ts";
import { installationOf } from "../../durable/env.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { haltOf } from "../rules/halt.ts";
import type { Need } from "../rules/need.ts";
import { needsOfPull } from "../rules/pull-needs.ts";
import { StallNotices } from "./stall-notices.ts";

/** Tells the installation whom this pull request needs, whenever that changes, and announces a stall. */
export class PullNeeds {
  readonly #services: Services;
  readonly #stallNotices: StallNotices;
  readonly #updates: ReturnType<Services["state"]["needUpdates"]>;

  constructor(services: Services) {
    const { env, state } = services;
    this.#services = services;
    this.#stallNotices = new StallNotices(services);
    this.#updates = state.needUpdates(({ ref, needs }) => installationOf(env, ref.repo).needs.put(ref, needs));
  }

  reconcile(evaluation: Evaluation): number | undefined {
    const { state, pull, timeline } = this.#services;
    // Nobody is called because of a snapshot that may be out of date.
    if (pull.reader.error.outage && evaluation.pull.state === "open") return undefined;

    const { halt, changesAt } = haltOf(evaluation);

    this.#send(needsOfPull(evaluation, { halt, records: state.review.get(), timeline: timeline.all() }));
    this.#stallNotices.reconcile(evaluation, halt);
    return changesAt;
  }

  /** Lets a person's next look at their list show what they have just done. */
  flush(): Promise<void> {
    return this.#updates.flush();
  }

  gone(): void {
    this.#send([]);
    this.#stallNotices.gone();
  }

  #send(needs: Need[]): void {
    const { state, pull } = this.#services;
    const digest = JSON.stringify(needs.map((need) => ({ ...need, since: 0, by: undefined })));
    if (digest === state.sentNeeds.get()) return;

    state.sentNeeds.set(digest);
    this.#updates.send("needs", { ref: pull.ref, needs }, "needs");
  }
}
