import { type Agent, agentName, sameAgent } from "../../core/agent.ts";
import { endedBase } from "../../core/ended-base.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isProblem } from "../../core/problem.ts";
import { given, type Reason, sharedReasons } from "../../core/reason.ts";
import { pullName } from "../../core/reference.ts";
import { withLabels } from "../../core/snapshot-edits.ts";
import { shortSha } from "../../core/text.ts";
import { HOUR } from "../../core/time.ts";
import { githubAs, githubAsApp } from "../../durable/env.ts";
import type { PullModule } from "../../durable/pull-request/pull.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import type { Cell } from "../../durable/store.ts";
import { addOwnLabel } from "../../github/labels.ts";
import { dequeue } from "../../github/merges.ts";
import { objectionsTo } from "../rules/gate/index.ts";
import type { Result } from "./decision.ts";

const MERGED_LABEL = {
  name: "automatically-merged",
  color: "8250df",
  description: "Merged by a monitor, through the gate",
};

export type Path = "expedite" | "upgrade" | "auto-merge" | "confirmed";

interface Intent {
  agent: Agent;
  path: Path;
  sha: string;
  method: string;
  evidence: string[];
}

interface State {
  merge?: Intent & { at: number; stage: "sent" | "queued" | "merged"; answered?: boolean; withdrawn?: boolean };
  /** The head that the merge queue let go of. A monitor does not offer it again. */
  ejectedSha?: string;
  due?: "dequeue" | "label";
}

function reasonsToDequeue(evaluation: Evaluation, { withdrawn }: NonNullable<State["merge"]>): Reason[] {
  const below = endedBase(evaluation.pull, evaluation.context);

  return given([
    ...objectionsTo(evaluation),
    below && sharedReasons.baseEnded(evaluation.pull, below),
    withdrawn && { code: "disarmed", detail: "its monitor no longer asks for the merge" },
  ]);
}

/** Follows a merge of ours from the intent to its end, through lost answers and merge queues, and records it. */
export class MergeRecord implements PullModule {
  readonly #services: Services;
  readonly #state: Cell<State>;

  constructor(services: Services) {
    const { pull } = services;
    this.#services = services;
    this.#state = pull.objectContext.store.cell("merge", {});

    pull.objectContext.scheduler.add({
      name: "after merge",
      dueAt: () => (this.#state.get().due ? 0 : undefined),
      run: () => pull.lock.run(() => (this.#state.get().due === "label" ? this.#label() : this.#dequeue())),
    });
    pull.join(this);
  }

  get ejectedSha(): string | undefined {
    return this.#state.get().ejectedSha;
  }

  intend(intent: Intent): void {
    this.#state.set({ merge: { ...intent, at: Date.now(), stage: "sent" } });
  }

  abandon(): void {
    this.#state.set({});
  }

  /** Auto-merge has ended, so what it put in a merge queue comes out again. */
  withdraw(): void {
    const { merge, ...state } = this.#state.get();
    if (merge?.path !== "auto-merge" || merge.method !== "queue" || merge.stage === "merged") return;

    const due = this.#services.pull.reader.snapshot?.inQueue ? "dequeue" : undefined;
    this.#state.set({ ...state, merge: { ...merge, withdrawn: true }, due });
    this.#services.pull.objectContext.scheduler.arm();
  }

  /** Says so if this agent's auto-merge has sent a request that cannot be taken back, as a place in a queue can. */
  pastStopping(agent: Agent): Reason[] {
    const { merge } = this.#state.get();
    if (merge?.path !== "auto-merge" || merge.method === "queue" || !sameAgent(merge.agent, agent)) return [];

    const detail = `the request to merge ${shortSha(merge.sha)} had already gone to GitHub. pr_status shows the outcome`;
    return [{ code: "merge-sent", detail }];
  }

  /** The caller has been told the result. */
  answered(): void {
    const state = this.#state.get();
    if (state.merge) this.#state.set({ ...state, merge: { ...state.merge, answered: true } });
  }

  /** What a merge of ours has come to, while it is queued or its caller has not heard. */
  result(): (Result & { status: "merged" | "enqueued" }) | undefined {
    const { merge } = this.#state.get();
    if (!merge || merge.stage === "sent" || (merge.stage === "merged" && merge.answered)) return undefined;

    const mergeSha = this.#services.pull.reader.snapshot?.merge?.sha;
    return { status: merge.stage === "merged" ? "merged" : "enqueued", reasons: [], headSha: merge.sha, mergeSha };
  }

  keepsWatched(): boolean {
    return this.#state.get().merge !== undefined;
  }

  reconcile(evaluation: Evaluation): number | undefined {
    const { merge } = this.#state.get();
    const { pull } = evaluation;
    if (!merge || merge.stage === "merged") return undefined;

    const byUs = merge.method === "queue" || pull.merge?.by.id === merge.agent.userId;
    if (pull.state === "merged" && pull.headSha === merge.sha && byUs) this.#merged(merge, evaluation);
    else if (pull.inQueue && merge.method === "queue") {
      const due = reasonsToDequeue(evaluation, merge).length > 0 ? "dequeue" : undefined;
      this.#state.set({ merge: { ...merge, stage: "queued" }, due });
    } else if (merge.stage === "queued") this.#ejected(merge, evaluation);
    else if (pull.state !== "open" || evaluation.now >= merge.at + HOUR) this.abandon();
    else return merge.at + HOUR;

    return undefined;
  }

  #merged(merge: NonNullable<State["merge"]>, { pull }: Evaluation): void {
    const { agent, path, sha, method, evidence } = merge;
    this.#state.set({ merge: { ...merge, stage: "merged" }, due: path === "auto-merge" ? "label" : undefined });

    this.#services.timeline.share({
      kind: "merged-by-gate",
      by: agentName(agent),
      detail: `Merged ${shortSha(sha)} through the gate`,
      data: { sha, mergeSha: pull.merge?.sha ?? "", method, path, evidence },
    });
  }

  #ejected({ agent, sha }: Intent, { pull, monitors }: Evaluation): void {
    // A read that began before the queue took it proves nothing.
    if (pull.state === "open" && pull.headSha === sha && pull.readAt <= (this.#state.get().merge?.at ?? 0)) return;
    this.#state.set({ ejectedSha: sha });

    // A monitor reports this by itself.
    const monitored = monitors.some((monitor) => sameAgent(monitor.agent, agent));
    if (!monitored && pull.state === "open") this.#tell(agent, "was removed from the merge queue.");
  }

  async #dequeue(): Promise<void> {
    const { pull, timeline } = this.#services;
    const { merge, due } = this.#state.get();
    const evaluation = pull.evaluation();
    if (!merge || due !== "dequeue") return;

    try {
      await dequeue(githubAs(pull.env, merge.agent), evaluation.pull).catch((error: unknown) => {
        // Stopping a merge must not depend on the agent's still being signed in.
        if (!isProblem(error, "unauthorized", "forbidden")) throw error;
        return dequeue(githubAsApp(pull.env, pull.ref.repo), evaluation.pull);
      });
    } catch (error) {
      pull.reader.hint({ urgency: "soon" });
      throw error;
    }

    const why = reasonsToDequeue(evaluation, merge)
      .map(({ detail }) => detail)
      .join("; ");
    this.abandon();
    timeline.add({ kind: "dequeued", detail: `Taken out of the merge queue: ${why}` });

    // Auto-merge reports its own refusal.
    if (merge.path !== "auto-merge" || merge.withdrawn)
      this.#tell(merge.agent, `was taken out of the merge queue: ${why}.`);
    pull.reader.apply((snapshot) => ({ ...snapshot, inQueue: false }));
  }

  async #label(): Promise<void> {
    const { env, ref, reader } = this.#services.pull;

    await addOwnLabel(githubAsApp(env, ref.repo), ref, MERGED_LABEL);
    this.#state.set({ ...this.#state.get(), due: undefined });
    reader.apply(withLabels([MERGED_LABEL.name]));
  }

  #tell(agent: Agent, what: string): void {
    const { pull, notifier } = this.#services;

    notifier.report(agent, `[PR Monitor] ${pullName(pull.ref)} ${what}`);
  }
}
