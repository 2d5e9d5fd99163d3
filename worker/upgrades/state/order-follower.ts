import { dependencyBot } from "../../core/bots.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isProblem } from "../../core/problem.ts";
import type { Reason } from "../../core/reason.ts";
import { installationOf } from "../../durable/env.ts";
import type { LockToken } from "../../durable/lock.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { askToRebase, type Merge, type MergeRecord, type Merger, type QueueStay } from "../../merge/index.ts";
import { knownRefusals, type NextStep, nextStep, situationOf, termsOf } from "../rules/next-step.ts";
import type { Instruction, Order } from "../rules/order.ts";
import type { OrderProgress } from "../rules/records.ts";
import type { UpgradeGate } from "./upgrade-gate.ts";

interface FollowerModules {
  upgradeGate: UpgradeGate;
  stay: QueueStay;
  merger: Merger;
  mergeRecord: MergeRecord;
}

const PATH = "standing-order";

/** Carries out the repository's standing order on a bot's pull request, and keeps the status that says how far it is. */
export class OrderFollower {
  readonly #services: Services & FollowerModules;

  constructor(services: Services, modules: FollowerModules) {
    const { state, scheduler, pull } = services;
    this.#services = { ...services, ...modules };

    scheduler.add({
      name: "standing order",
      dueAt: () => (state.upgradeMoveDue.get() && pull.reader.snapshot ? 0 : undefined),
      run: () => pull.lock.run((held) => this.#move(held)),
    });
  }

  get #progress(): OrderProgress {
    return this.#services.state.upgradeProgress.get();
  }

  instruct({ pull: ref, order, rebaseSha }: Instruction): void {
    const { pull } = this.#services;
    pull.adopt(ref);

    // Nothing has kept the snapshot fresh, and the order is about to act on it.
    const wasWatched = pull.watched;
    this.#change({ order: order && { agent: order.agent, at: order.at, maxStep: order.maxStep }, rebaseSha });
    if (order && !wasWatched) pull.reader.hint({ urgency: "soon" });

    pull.byAlarm("reconcile");
  }

  keepsWatched(): boolean {
    return this.#progress.order !== undefined;
  }

  /** What has entered a queue stays there only for as long as its order and the policy are what they were. */
  withdrawIfOutdated(evaluation: Evaluation): void {
    const { stay, mergeRecord } = this.#services;
    const { order, judged } = this.#progress;
    if (!judged || (order && termsOf(order, evaluation) === judged.terms)) return;

    if (stay.entry?.path === PATH) stay.change({ withdrawn: true });
    mergeRecord.withdraw(PATH);
  }

  /** Says whether the status has changed, which an evaluation depends on. */
  updateStatus(evaluation: Evaluation): boolean {
    const { state } = this.#services;
    const { order } = this.#progress;
    const { upgrade: last, now } = evaluation;
    const next = this.#nextStep(evaluation);
    const agent = order?.agent ?? state.upgradeReferral.get()?.agent;

    const since = last && last.stage === next?.stage ? last.since : now;
    const status = next && agent && { agent, orderAt: order?.at, stage: next.stage, detail: next.detail, since };
    if (JSON.stringify(status) === JSON.stringify(last)) return false;

    state.upgradeStatus.set(status);
    return true;
  }

  reconcile(evaluation: Evaluation): number | undefined {
    const next = this.#nextStep(evaluation);
    this.#services.state.upgradeMoveDue.set(next?.move !== undefined);

    return next?.until;
  }

  #nextStep(evaluation: Evaluation): NextStep | undefined {
    const { state, mergeRecord } = this.#services;
    const { ejectedSha } = mergeRecord;

    return nextStep({ ...evaluation, progress: this.#progress, referral: state.upgradeReferral.get(), ejectedSha });
  }

  #change(change: Partial<OrderProgress>): void {
    this.#services.state.upgradeProgress.set({ ...this.#progress, ...change });
  }

  async #move(held: LockToken): Promise<void> {
    const { pull } = this.#services;
    const { order } = this.#progress;
    const move = order && (await this.#stillStands(order)) ? this.#nextStep(pull.evaluation())?.move : undefined;

    if (order && move === "try") await this.#try(held, order);
    if (order && move === "rebase") await this.#rebase(held, order);
    pull.reconcile();
  }

  /** The news that it has ended may still be on its way here, or to the installation. */
  async #stillStands({ agent, at }: Order): Promise<boolean> {
    const { env, pull, merger } = this.#services;
    const { repo } = pull.ref;

    if (!(await merger.mayStillMerge(agent))) await installationOf(env, repo).upgradeOrders.end(repo, { at });
    const stands = await installationOf(env, repo).upgradeOrders.standsFor(repo, agent);
    if (!stands && this.#progress.order?.at === at) this.#change({ order: undefined });

    return this.#progress.order?.at === at;
  }

  async #try(held: LockToken, order: Order): Promise<void> {
    const { upgradeGate, stay } = this.#services;
    const ask = { agent: order.agent, maxStep: order.maxStep, auto: true };
    const judged = await upgradeGate.judge(ask);
    const { evaluation, ineligible, obstacles } = judged;
    if (evaluation.stale || this.#progress.order?.at !== order.at) return;

    const { headSha: sha } = evaluation.pull;
    const { judged: last, obstacle } = this.#progress;

    // Noted first, since what enters the queue stays there only under these terms.
    const noted = { sha, orderAt: order.at, terms: termsOf(order, evaluation) };
    this.#change({ judged: noted, obstacle: last?.sha === sha ? obstacle : undefined });
    if (ineligible.length + obstacles.length > 0) return this.#noteObstacle(order, obstacles);

    const merge: Merge = (decided, attempt) => stay.offer(held, decided, { ...attempt, path: PATH });
    const { reasons } = await upgradeGate.approveAndMerge(held, judged, ask, merge);
    this.#noteObstacle(order, reasons);
  }

  async #rebase(held: LockToken, order: Order): Promise<void> {
    const evaluation = this.#services.pull.evaluation();
    const bot = dependencyBot(evaluation.pull.author);
    if (!bot) return;

    try {
      await askToRebase(held, this.#services, evaluation, order.agent, bot);
      this.#change({ rebaseAsked: { sha: evaluation.pull.headSha, at: Date.now() } });
    } catch (error) {
      if (!isProblem(error, "refused", "forbidden")) throw error;
      this.#noteObstacle(order, [{ code: `github-${error.kind}`, detail: error.message }]);
    }
  }

  /** Keeps the reasons that the snapshot does not show. The others are seen to end. */
  #noteObstacle(order: Order, found: Reason[]): void {
    const evaluation = this.#services.pull.evaluation();
    const known = new Set(knownRefusals(evaluation, order).map(({ code }) => code));
    const reasons = found.filter(({ code }) => !known.has(code));

    const tries = (this.#progress.obstacle?.tries ?? 0) + 1;
    const obstacle = { reasons, situation: situationOf(evaluation), tries, at: Date.now() };
    this.#change({ obstacle: reasons.length > 0 ? obstacle : undefined });
  }
}
