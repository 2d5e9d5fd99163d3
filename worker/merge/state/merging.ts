import { RpcTarget } from "cloudflare:workers";
import { type Agent, sameAgent } from "../../core/agent.ts";
import type { MergeMethod } from "../../core/policy.ts";
import type { Reason } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import { shortSha } from "../../core/text.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { objectionsTo } from "../rules/gate/index.ts";
import { AutoMerge } from "./auto-merge.ts";
import { PATIENCE, type Result, readForDecision } from "./decision.ts";
import { expedite } from "./expedite.ts";
import { MergeRecord } from "./merge-record.ts";
import { type Merge, Merger } from "./merger.ts";
import type { Ask } from "./proposal.ts";
import { stabilize } from "./stabilize.ts";

/** Every way in which this pull request is merged. */
export class Merging extends RpcTarget {
  readonly #services: Services;
  readonly #record: MergeRecord;
  readonly #merger: Merger;
  readonly #autoMerge: AutoMerge;

  constructor(services: Services) {
    super();
    this.#services = services;
    this.#record = new MergeRecord(services);
    this.#merger = new Merger(services, this.#record);
    this.#autoMerge = new AutoMerge(services, this.#merger, this.#record);
  }

  stabilize(ref: PullRef, agent: Agent, force: boolean): Promise<Result> {
    const { pull } = this.#services;

    return pull.lock.run(async () => {
      await pull.reread(ref);
      await pull.awaitMergeability(PATIENCE);

      return stabilize(this.#services, await pull.current(ref), agent, force);
    });
  }

  expedite(ref: PullRef, ask: Ask): Promise<Result> {
    return this.decide(ref, ask, (merge) => expedite(this.#services, ask, merge));
  }

  /** Runs a path's decision, which is given the means to merge only where its caller asked for that. */
  decide(ref: PullRef, { auto }: Ask, decide: (merge?: Merge) => Promise<Result>): Promise<Result> {
    return auto ? this.#mayMerge(ref, decide) : this.#decide(ref, decide);
  }

  /** For a merge that a person has confirmed at this head. It may be of any size, and still passes every rail. */
  mergeConfirmed(
    ref: PullRef,
    agent: Agent,
    confirmed: { headSha: string; mergeMethod?: MergeMethod },
  ): Promise<Result> {
    const { headSha, mergeMethod: method } = confirmed;

    return this.#mayMerge(ref, async (merge) => {
      const [evaluation] = await readForDecision(this.#services.pull, async () => undefined);
      const moved: Reason = { code: "head-moved", detail: `the head is no longer ${shortSha(headSha)}` };

      return merge(evaluation, {
        agent,
        path: "confirmed",
        method,
        reasons: evaluation.pull.headSha === headSha ? [] : [moved],
      });
    });
  }

  /** Arms or disarms auto-merge for an agent that has a monitor here. Gives the reasons why it could not be armed, or stopped. */
  async setAutoMerge(agent: Agent, wanted: boolean): Promise<Reason[]> {
    if (wanted) return this.#services.pull.lock.run(() => this.#autoMerge.arm(agent));

    this.#autoMerge.disarm(agent);
    return this.pastStopping(agent);
  }

  pastStopping(agent: Agent): Reason[] {
    return this.#record.pastStopping(agent);
  }

  /** For another pull request that contains this one's head, and would land it. */
  async objections(ref: PullRef): Promise<string[]> {
    const evaluation = await this.#services.pull.current(ref);

    return evaluation.pull.state === "open" ? objectionsTo(evaluation).map(({ detail }) => detail) : [];
  }

  autoMergesFor(agent: Agent): boolean {
    return sameAgent(this.#autoMerge.armedBy, agent);
  }

  #decide(ref: PullRef, decide: () => Promise<Result>): Promise<Result> {
    const { pull } = this.#services;

    return pull.lock.run(async () => {
      // The decision makes its own read. Before that, it only needs to know which commits and base to expect.
      pull.adopt(ref);
      if (!pull.reader.snapshot) await pull.reader.refresh();

      return decide();
    });
  }

  #mayMerge(ref: PullRef, decide: (merge: Merge) => Promise<Result>): Promise<Result> {
    return this.#decide(ref, async () => {
      // An earlier call's merge may have happened without its caller hearing of it.
      if (this.#record.keepsWatched()) await this.#services.pull.reader.read();

      const earlier = this.#record.result();
      if (earlier) this.#record.answered();
      return earlier ?? this.#merger.inTurn(decide);
    });
  }
}
