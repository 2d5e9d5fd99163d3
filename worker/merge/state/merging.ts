import { RpcTarget } from "cloudflare:workers";
import { type Agent, sameAgent } from "../../core/agent.ts";
import type { MergeMethod } from "../../core/policy.ts";
import type { Reason } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import { shortSha } from "../../core/text.ts";
import type { LockToken } from "../../durable/lock.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { objectionsTo } from "../rules/gate/index.ts";
import { PATIENCE, type Result, readForDecision } from "./decision.ts";
import { expedite } from "./expedite.ts";
import type { MergeRecord } from "./merge-record.ts";
import type { Merge, Merger } from "./merger.ts";
import type { Ask } from "./proposal.ts";
import { type StabilizeModules, stabilize } from "./stabilize.ts";

interface MergingModules extends StabilizeModules {
  mergeRecord: MergeRecord;
  merger: Merger;
}

/** Every way in which this pull request is merged. */
export class Merging extends RpcTarget {
  readonly #services: Services & MergingModules;

  constructor(services: Services, modules: MergingModules) {
    super();
    this.#services = { ...services, ...modules };
  }

  stabilize(ref: PullRef, agent: Agent, force: boolean): Promise<Result> {
    const { pull } = this.#services;

    return pull.lock.run(async (held) => {
      await pull.reread(ref);
      await pull.awaitMergeability(PATIENCE);

      return stabilize(held, this.#services, await pull.current(ref), agent, force);
    });
  }

  expedite(ref: PullRef, ask: Ask): Promise<Result> {
    return this.decide(ref, ask, (held, merge) => expedite(held, this.#services, ask, merge));
  }

  /** Runs a path's decision, which is given the means to merge only where its caller asked for that. */
  decide(ref: PullRef, { auto }: Ask, decide: (held: LockToken, merge?: Merge) => Promise<Result>): Promise<Result> {
    return auto ? this.#mayMerge(ref, decide) : this.#decide(ref, decide);
  }

  /** For a merge that a person has confirmed at this head. It may be of any size, and still passes every merge check. */
  mergeConfirmed(
    ref: PullRef,
    agent: Agent,
    confirmed: { headSha: string; mergeMethod?: MergeMethod },
  ): Promise<Result> {
    const { headSha, mergeMethod: method } = confirmed;

    return this.#mayMerge(ref, async (_held, merge) => {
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

  pastStopping(agent: Agent): Reason[] {
    return this.#services.mergeRecord.pastStopping(agent);
  }

  /** For another pull request that contains this one's head, and would land it. */
  async objections(ref: PullRef): Promise<string[]> {
    const evaluation = await this.#services.pull.current(ref);

    return evaluation.pull.state === "open" ? objectionsTo(evaluation).map(({ detail }) => detail) : [];
  }

  autoMergesFor(agent: Agent): boolean {
    return sameAgent(this.#services.state.autoMerge.get()?.agent, agent);
  }

  #decide(ref: PullRef, decide: (held: LockToken) => Promise<Result>): Promise<Result> {
    const { pull } = this.#services;

    return pull.lock.run(async (held) => {
      // The decision makes its own read. Before that, it only needs to know which commits and base to expect.
      pull.adopt(ref);
      if (!pull.reader.snapshot) await pull.reader.refresh();

      return decide(held);
    });
  }

  #mayMerge(ref: PullRef, decide: (held: LockToken, merge: Merge) => Promise<Result>): Promise<Result> {
    return this.#decide(ref, async (held) => {
      // An earlier call's merge may have happened without its caller hearing of it.
      if (this.#services.mergeRecord.keepsWatched()) await this.#services.pull.reader.read();

      const earlier = this.#services.mergeRecord.result();
      if (earlier) this.#services.mergeRecord.answered();
      return earlier ?? this.#services.merger.inTurn((merge) => decide(held, merge));
    });
  }
}
