import type { Plan } from "../../ci/rules/diagnose.ts";
import { planFor } from "../../ci/rules/pull-failures.ts";
import type { Agent } from "../../core/agent.ts";
import { sweepInterval } from "../../core/config.ts";
import type { Context } from "../../core/context.ts";
import { type Evaluation, evaluate, outcomeOf } from "../../core/evaluation.ts";
import type { FeedbackFacts } from "../../core/feedback.ts";
import { log } from "../../core/log.ts";
import { RERUN_WAIT } from "../../core/next-snapshot.ts";
import { NEXT_IN_OUTAGE } from "../../core/outage.ts";
import { isProblem } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { earliest, MINUTE } from "../../core/time.ts";
import { jobStatusOf } from "../../jobs/rules/view.ts";
import { mergerOf } from "../../merge/rules/gate/auto-merge.ts";
import { ownHolds } from "../../merge/rules/gate/holds.ts";
import { sameChangeOf } from "../../review/rules/change-history.ts";
import type { KnownPaths } from "../../review/rules/paths-for-people.ts";
import { reviewStatusOf } from "../../review/rules/review-status.ts";
import { Lock } from "../lock.ts";
import { MaintainerNames } from "./maintainers.ts";
import { Reader } from "./reader.ts";
import type { PullContext } from "./schema.ts";

/** A question keeps a pull request watched for between this and twice as long. */
const INTEREST = 5 * MINUTE;

/** What the modules do when something changes. `reconcile.ts` lists it. */
export interface Steps {
  reconcile(snapshot: Snapshot): (number | undefined)[];
  /** Takes the place of `reconcile` while there is no snapshot. */
  unread(): number | undefined;
  readDiffs(): Promise<void>;
  keepsWatched(): boolean;
  forget(): void;
}

export interface BaseServices extends PullContext {
  pull: Pull;
}

export interface Question {
  /** A head that the caller believes in. If we have not seen it, we read before answering. */
  headSha?: string;
  /** Whether to wait a moment for GitHub to work out mergeability. */
  mergeability?: boolean;
}

/** What the modules of one pull request share: its snapshot, the evaluation of it, and the lock on writes to GitHub. */
export class Pull {
  readonly reader: Reader;
  readonly maintainers: MaintainerNames;
  readonly lock = new Lock();
  readonly #context: PullContext;
  readonly #steps: Steps;

  constructor(context: PullContext, steps: Steps) {
    const { state, scheduler } = context;
    this.#context = context;
    this.#steps = steps;
    this.reader = new Reader(context, this);
    this.maintainers = new MaintainerNames(context, this);

    scheduler.add({ name: "timers", dueAt: () => state.wakeAt.get(), run: async () => this.reconcile() });
    scheduler.add({ name: "forget", dueAt: () => state.forgetAt.get(), run: async () => this.forget() });
  }

  get known(): boolean {
    return this.#context.state.ref.get() !== undefined;
  }

  get ref(): PullRef {
    const ref = this.#context.state.ref.get();
    if (!ref) throw new Error("This object has not been told which pull request it keeps.");

    return ref;
  }

  /** An object learns its pull request from the first to call it. After that, only a new owner is taken from callers. */
  adopt(ref: PullRef): void {
    if (this.#context.state.ref.get()?.repo.ownerId !== ref.repo.ownerId)
      this.#context.state.ref.set({ repo: ref.repo, number: ref.number });
  }

  get watched(): boolean {
    if (this.reader.isDropped) return true;
    if (this.reader.snapshot?.state !== "open") return false;

    return Date.now() < this.#context.state.askedUntil.get() || this.#steps.keepsWatched();
  }

  log(event: string, fields: Parameters<typeof log>[1] = {}): void {
    log(event, { repo: this.ref.repo.name, pr: this.ref.number, ...fields });
  }

  /** The snapshot as it is, with the records that the rules need. */
  facts(): FeedbackFacts & { context: Context; changedPaths?: KnownPaths } {
    const { snapshot, context } = this.reader;
    const { authorship, answers, monitors, changeHistory, changedPaths } = this.#context.state;
    if (!snapshot || !context) throw new Error("This pull request has not been read yet.");

    return {
      pull: { ...snapshot, ...sameChangeOf(changeHistory.get(), snapshot) },
      changedPaths: changedPaths.get(),
      context,
      policy: context.policy,
      authorship: authorship.get(),
      answers: answers.get(),
      monitors: monitors.get(),
    };
  }

  /** The agents that wait for its CI: those that monitor it, put it in the merge queue, or left an order for it. */
  awaitingCi(): Agent[] {
    const { monitors, queueEntry, upgradeProgress } = this.#context.state;

    return [...monitors.get(), queueEntry.get(), upgradeProgress.get().order].flatMap((waiter) => waiter?.agent ?? []);
  }

  failurePlan(now = Date.now()): Plan {
    const { failures, autoMerge } = this.#context.state;
    const facts = this.facts();
    const autoMerges = mergerOf(autoMerge.get(), facts.pull) !== undefined;

    return planFor({ ...facts, record: failures.get(), isAwaited: this.awaitingCi().length > 0, autoMerges, now });
  }

  evaluation(): Evaluation {
    const { state } = this.#context;
    const { stale, error } = this.reader;
    const facts = { ...this.facts(), stale, now: Date.now() };

    const evaluation = evaluate({
      ...facts,
      reviewStatus: reviewStatusOf({ ...facts, records: state.review.get() }),
      diagnoses: this.failurePlan(facts.now).diagnoses,
      override: state.override.get(),
      merger: mergerOf(state.autoMerge.get(), facts.pull),
      hold: ownHolds(facts)[0],
      queued: state.queueEntry.get()?.atOnce === false,
      lastExit: state.queueExit.get(),
      upgrade: state.upgradeStatus.get(),
      jobs: jobStatusOf(state.jobs.get().jobs),
      layer: state.layer.get(),
      children: state.stackLinks.get().children,
      last: state.outcome.get(),
      maintainers: state.maintainers.get().people,
      askedAgainAt: state.askedAgainAt.get(),
    });

    return error.outage && evaluation.pull.state === "open" ? { ...evaluation, next: NEXT_IN_OUTAGE } : evaluation;
  }

  /** Evaluates a snapshot that nothing is known to be missing from, reading first if need be. */
  async current(ref: PullRef, { headSha, mergeability }: Question = {}): Promise<Evaluation> {
    this.adopt(ref);
    const { reader } = this;

    const unswept = !this.watched && Date.now() > (reader.snapshot?.readAt ?? 0) + sweepInterval(this.#context.env);
    const unseenHead = headSha && !reader.snapshot?.headSha.startsWith(headSha.toLowerCase());

    // A read that is under way may have begun before the caller's push, so an unseen head does not share it.
    if (unseenHead) await reader.read();
    else if (!reader.snapshot || unswept || reader.stale || reader.error.message) await reader.refresh();

    // A hint can come during that read, as when the repository is being loaded just now.
    if (reader.stale) await reader.refresh();

    if (this.#context.state.askedUntil.get() < Date.now() + INTEREST) {
      this.#context.state.askedUntil.set(Date.now() + 2 * INTEREST);
      this.reconcile();
    }

    await Promise.all([mergeability && this.awaitMergeability(), this.awaitDiffs()]);
    return this.evaluation();
  }

  /** Like `current`, but when GitHub cannot be read it gives the last evaluation and says so. */
  async lastKnown(ref: PullRef, question: Question): Promise<{ evaluation: Evaluation; stale?: string }> {
    try {
      const evaluation = await this.current(ref, question);
      if (!this.maintainers.areMissing(evaluation)) return { evaluation };

      await this.maintainers.fetch();
      return { evaluation: this.evaluation() };
    } catch (error) {
      if (!this.reader.snapshot || !isProblem(error, "outage", "rate-limited")) throw error;
      return {
        evaluation: this.evaluation(),
        stale: `This is the last snapshot, and may be out of date. ${error.message}`,
      };
    }
  }

  /** For a call that needs a snapshot, however old. */
  async restore(): Promise<void> {
    if (this.reader.isDropped) await this.reader.refresh();
  }

  /** For a call that must not act on a snapshot which a late webhook has left behind. */
  async reread(ref: PullRef): Promise<void> {
    this.adopt(ref);

    await this.reader.read();
  }

  /** Waits while GitHub is asked again, so many `times` at most. */
  awaitMergeability(times = 2): Promise<void> {
    return this.#readWhile(() => this.reader.recheckAt(times));
  }

  /** Waits until the diff is compared with those that were reviewed, and its paths are read if the policy needs them. */
  awaitDiffs(): Promise<void> {
    return this.#steps.readDiffs();
  }

  /** Waits until a read shows each warning that a webhook gave, or it is given up on. */
  awaitWarnings(): Promise<void> {
    return this.#readWhile(() => this.reader.warningDueAt);
  }

  async #readWhile(dueAt: () => number | undefined): Promise<void> {
    for (let at = dueAt(); at !== undefined; at = dueAt()) {
      await scheduler.wait(Math.max(0, at - Date.now()));
      if (dueAt() === at) await this.reader.refresh();
    }
  }

  /** Call this after any change. */
  reconcile(): void {
    const { state, scheduler } = this.#context;
    const { snapshot } = this.reader;

    if (snapshot) {
      const startedAt = Date.now();
      state.ref.set({ repo: snapshot.repo, number: snapshot.number });

      const times = [...this.#steps.reconcile(snapshot), state.askedUntil.get()];
      state.wakeAt.set(earliest(times.filter((time) => time !== undefined && time > startedAt)));
    } else {
      state.wakeAt.set(this.#steps.unread());
    }

    scheduler.wake();
  }

  /**
   * For a caller that goes through many pull requests. Calling it back from inside its own call would make each of its
   * later calls deeper, and Cloudflare allows about 16. The alarm starts a new chain.
   */
  byAlarm(step: "reconcile" | "forget"): void {
    const { state, scheduler } = this.#context;

    (step === "reconcile" ? state.wakeAt : state.forgetAt).set(Date.now());
    scheduler.arm();
  }

  forget(): void {
    this.#context.state.forgetAt.set(undefined);
    this.#steps.forget();
  }

  /** Also plans a read for when the wait for a check ends, since only a read after it shows that the check is absent. */
  recordOutcome(evaluation: Evaluation): number | undefined {
    const { pull, ci, now, stale } = evaluation;
    this.#context.state.outcome.set(outcomeOf(evaluation));

    const missing = pull.checks.map(({ missingSince }) => missingSince && missingSince + RERUN_WAIT);
    const at = pull.state === "open" ? earliest([ci.absentAt, ...missing]) : undefined;
    if (at !== undefined && at <= now && !stale) this.reader.hint({ urgency: "now" });

    return at;
  }
}
