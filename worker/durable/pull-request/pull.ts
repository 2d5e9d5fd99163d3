import type { Agent } from "../../core/agent.ts";
import type { Authorship } from "../../core/authorship.ts";
import { sweepInterval } from "../../core/config.ts";
import { type Evaluation, evaluate, type Outcome, outcomeOf } from "../../core/evaluation.ts";
import { type Answers, type FeedbackFacts, noteAnswers } from "../../core/feedback.ts";
import { log } from "../../core/log.ts";
import { RERUN_WAIT } from "../../core/next-snapshot.ts";
import { NEXT_IN_OUTAGE } from "../../core/outage.ts";
import { isProblem } from "../../core/problem.ts";
import { isAccepted, type ReadyOverride } from "../../core/readiness.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { earliest, MINUTE } from "../../core/time.ts";
import { type AutoMergeRequest, mergerOf } from "../../merge/rules/gate/auto-merge.ts";
import type { Monitor } from "../../monitor/rules/monitor.ts";
import { noRecords, type ReviewRecords, reviewStatusOf } from "../../review/rules/review-status.ts";
import type { ObjectContext } from "../base-object.ts";
import type { Env } from "../env.ts";
import { Lock } from "../lock.ts";
import type { Cell } from "../store.ts";
import { Reader } from "./reader.ts";

/** A question keeps a pull request attended for between this and twice as long. */
const INTEREST = 5 * MINUTE;

/** One thing that a pull request's object does. Each step is synchronous, so one judgement is stored as a whole. */
export interface PullModule {
  /** Whether this concern needs the snapshot kept fresh. */
  keepsWatched?(): boolean;
  /** The agents that sleep until this concern has something to tell them. */
  waiting?(): Agent[];
  /** Updates the concern's records from a snapshot, before it is judged. */
  observe?(snapshot: Snapshot): void;
  /** Acts on a judgement, and says when it wants the next one even if nothing happens. */
  reconcile?(evaluation: Evaluation): number | undefined;
  /** There is no snapshot to judge yet. */
  unread?(): void;
  /** GitHub no longer has the pull request, or no longer shows it to us. */
  gone?(): void;
}

/** What the rules need to know beyond the snapshot. */
export interface Records {
  monitors: Cell<Monitor[]>;
  authorship: Cell<Authorship>;
  answers: Cell<Answers>;
  mark: Cell<ReadyOverride | undefined>;
  armed: Cell<AutoMergeRequest | undefined>;
  outcome: Cell<Outcome | undefined>;
  review: Cell<ReviewRecords>;
}

export interface Question {
  /** A head that the caller believes in. If we have not seen it, we read before answering. */
  headSha?: string;
  /** Whether to wait a moment for GitHub to work out mergeability. */
  mergeability?: boolean;
}

/** What the concerns of one pull request share: its snapshot, the judgement of it, and the turn to write. */
export class Pull {
  readonly objectContext: ObjectContext;
  readonly env: Env;
  readonly reader: Reader;
  readonly records: Records;
  readonly lock = new Lock();
  readonly #modules: PullModule[] = [];
  readonly #ref: Cell<PullRef | undefined>;
  readonly #askedUntil: Cell<number>;
  readonly #wakeAt: Cell<number | undefined>;
  readonly #forgetAt: Cell<number | undefined>;

  constructor(objectContext: ObjectContext) {
    const { store, scheduler } = objectContext;
    this.objectContext = objectContext;
    this.env = objectContext.env;
    this.#ref = store.cell("ref", undefined);
    this.#askedUntil = store.cell("asked-until", 0);
    this.#wakeAt = store.cell("wake-at", undefined);
    this.#forgetAt = store.cell("forget-at", undefined);

    this.records = {
      monitors: store.cell("monitors", []),
      authorship: store.cell("authorship", {}),
      answers: store.cell("answers", {}),
      mark: store.cell("mark", undefined),
      armed: store.cell("auto-merge", undefined),
      outcome: store.cell("outcome", undefined),
      review: store.cell("review", noRecords),
    };

    this.reader = new Reader(objectContext, {
      ref: () => this.ref,
      attended: () => this.attended,
      changed: () => this.reconcile(),
      gone: () => this.forget(),
    });

    scheduler.add({ name: "timers", dueAt: () => this.#wakeAt.get(), run: async () => this.reconcile() });
    scheduler.add({ name: "forget", dueAt: () => this.#forgetAt.get(), run: async () => this.forget() });
  }

  join(module: PullModule): void {
    this.#modules.push(module);
  }

  get known(): boolean {
    return this.#ref.get() !== undefined;
  }

  get ref(): PullRef {
    const ref = this.#ref.get();
    if (!ref) throw new Error("This object has not been told which pull request it keeps.");

    return ref;
  }

  /** An object learns its pull request from the first to call it. After that, only a new owner is taken from callers. */
  adopt(ref: PullRef): void {
    if (this.#ref.get()?.repo.ownerId !== ref.repo.ownerId) this.#ref.set({ repo: ref.repo, number: ref.number });
  }

  get attended(): boolean {
    if (this.reader.snapshot?.state !== "open") return false;

    return Date.now() < this.#askedUntil.get() || this.#modules.some((module) => module.keepsWatched?.());
  }

  get waitingAgents(): Agent[] {
    return this.#modules.flatMap((module) => module.waiting?.() ?? []);
  }

  log(event: string, fields: Parameters<typeof log>[1] = {}): void {
    log(event, { repo: this.ref.repo.name, pr: this.ref.number, ...fields });
  }

  /** Judges the snapshot as it is. */
  evaluation(): Evaluation {
    const { context, stale, outage } = this.reader;
    const facts = this.#facts();
    if (!facts || !context) throw new Error("This pull request has not been read yet.");

    const now = Date.now();
    const reviewStatus = reviewStatusOf({ ...facts, records: this.records.review.get(), now });
    const evaluation = evaluate({
      ...facts,
      context,
      reviewStatus,
      stale,
      now,
      override: this.records.mark.get(),
      merger: mergerOf(this.records.armed.get(), facts.pull),
      last: this.records.outcome.get(),
    });

    return outage && evaluation.pull.state === "open" ? { ...evaluation, next: NEXT_IN_OUTAGE } : evaluation;
  }

  /** Judges a snapshot that nothing is known to be missing from, reading first if need be. */
  async current(ref: PullRef, { headSha, mergeability }: Question = {}): Promise<Evaluation> {
    this.adopt(ref);
    const { reader } = this;

    const unswept = !this.attended && Date.now() > (reader.snapshot?.readAt ?? 0) + sweepInterval(this.env);
    const unseenHead = headSha && !reader.snapshot?.headSha.startsWith(headSha.toLowerCase());

    // A read that is under way may have begun before the caller's push, so an unseen head does not share it.
    if (unseenHead) await reader.read();
    else if (unswept || reader.stale || reader.trouble) await reader.refresh();

    // A hint can come during that read, as when the repository is being loaded just now.
    if (reader.stale) await reader.refresh();

    if (this.#askedUntil.get() < Date.now() + INTEREST) {
      this.#askedUntil.set(Date.now() + 2 * INTEREST);
      this.reconcile();
    }

    if (mergeability) await this.awaitMergeability();
    return this.evaluation();
  }

  /** Like `current`, but when GitHub cannot be read it gives the last judgement and says so. */
  async lastKnown(ref: PullRef, question: Question): Promise<{ evaluation: Evaluation; stale?: string }> {
    try {
      return { evaluation: await this.current(ref, question) };
    } catch (error) {
      if (!this.reader.snapshot || !isProblem(error, "outage", "rate-limited")) throw error;
      return {
        evaluation: this.evaluation(),
        stale: `This is the last snapshot, and may be out of date. ${error.message}`,
      };
    }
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

  /** Judges anew after any change, and lets every concern act on the result. */
  reconcile(): void {
    const { snapshot } = this.reader;

    if (snapshot) {
      this.#ref.set({ repo: snapshot.repo, number: snapshot.number });
      for (const module of this.#modules) module.observe?.(snapshot);

      const evaluation = this.#judgeAndRecord();
      const times = [
        ...this.#modules.map((module) => module.reconcile?.(evaluation)),
        this.#confirmAt(evaluation),
        this.#askedUntil.get(),
      ];
      this.#wakeAt.set(earliest(times.filter((time) => time !== undefined && time > evaluation.now)));
    } else {
      this.#wakeAt.set(undefined);
      for (const module of this.#modules) module.unread?.();
    }

    this.objectContext.scheduler.wake();
  }

  /**
   * For a caller that goes through many pull requests. Calling it back from inside its own call would make each of its
   * later calls deeper, and Cloudflare allows about 16. The alarm starts a new chain.
   */
  byAlarm(step: "settle" | "forget"): void {
    (step === "settle" ? this.#wakeAt : this.#forgetAt).set(Date.now());
    this.objectContext.scheduler.arm();
  }

  forget(): void {
    this.#forgetAt.set(undefined);
    for (const module of this.#modules) module.gone?.();
  }

  #facts(): FeedbackFacts | undefined {
    const { snapshot, context } = this.reader;
    const { authorship, answers, monitors } = this.records;
    if (!snapshot || !context) return undefined;

    return {
      pull: snapshot,
      policy: context.policy,
      authorship: authorship.get(),
      answers: answers.get(),
      monitors: monitors.get(),
    };
  }

  #judgeAndRecord(): Evaluation {
    const { answers, mark, outcome } = this.records;
    const facts = this.#facts();
    if (facts) answers.set(noteAnswers(facts));

    const evaluation = this.evaluation();
    const overtaken =
      evaluation.override?.kind === "accepted" && !isAccepted(evaluation.blockers.filter(isFinal), evaluation);
    if (overtaken || evaluation.override?.headSha !== evaluation.pull.headSha) mark.set(undefined);

    outcome.set(outcomeOf(evaluation));
    return evaluation;
  }

  /** That checks are absent is believed only from a read made after the wait for them. */
  #confirmAt({ pull, ci, now, stale }: Evaluation): number | undefined {
    const missing = pull.checks.map(({ missingSince }) => missingSince && missingSince + RERUN_WAIT);
    const at = pull.state === "open" ? earliest([ci.absentAt, ...missing]) : undefined;
    if (at !== undefined && at <= now && !stale) this.reader.hint({ urgency: "now" });

    return at;
  }
}

function isFinal({ code }: { code: string }): boolean {
  return code !== "unconfirmed";
}
