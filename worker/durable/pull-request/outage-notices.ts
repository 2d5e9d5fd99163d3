import type { Evaluation } from "../../core/evaluation.ts";
import { noticeAt } from "../../core/outage.ts";
import { outageSender, type SendOutage } from "../outage-sender.ts";
import type { Cell } from "../store.ts";
import type { Pull, PullModule } from "./pull.ts";

/** Tells the agents that wait for this pull request when it cannot be read. */
export class OutageNotices implements PullModule {
  readonly #pull: Pull;
  readonly #send: SendOutage;
  /** The start of the last outage that they were told of. */
  readonly #told: Cell<number | undefined>;

  constructor(pull: Pull) {
    this.#pull = pull;
    this.#send = outageSender(pull.objectContext);
    this.#told = pull.objectContext.store.cell("outage-told", undefined);
  }

  reconcile({ now }: Evaluation): number | undefined {
    const { outage } = this.#pull.reader;
    const agents = this.#pull.waitingAgents;
    if (!outage || agents.length === 0 || outage.since === this.#told.get()) return undefined;
    if (now < noticeAt(outage)) return noticeAt(outage);

    this.#told.set(outage.since);
    this.#send(agents, outage);
    return undefined;
  }
}
