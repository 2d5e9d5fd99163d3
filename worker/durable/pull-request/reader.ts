import { afterBaseCheck, type BaseReading } from "../../core/base-check.ts";
import type { Context } from "../../core/context.ts";
import {
  absorb,
  afterRead,
  type Freshness,
  isAboutContext,
  isStale,
  type Moment,
  readDueAt,
  warningDueAt,
  withBaseCheck,
  withHint,
} from "../../core/freshness.ts";
import { type Hint, weigh } from "../../core/hint.ts";
import { log } from "../../core/log.ts";
import { type HeadHistory, nextSnapshot } from "../../core/next-snapshot.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Edit } from "../../core/snapshot-edits.ts";
import { earliest, HOUR, SECOND } from "../../core/time.ts";
import { reserveQuery } from "../env.ts";
import type { Priority } from "../leases.ts";
import { fetchContext, fetchPull } from "./fetch.ts";
import { ReadError } from "./read-error.ts";
import type { PullContext } from "./schema.ts";

/** How long GitHub may answer "not found" for a pull request before we believe it: one that we have read, and one only hinted at. */
const NOT_FOUND_GRACE = { read: HOUR, hinted: 10 * SECOND };

interface ReaderHost {
  readonly ref: PullRef;
  readonly watched: boolean;
  reconcile(): void;
  forget(): void;
}

interface Read {
  number: number;
  lastHint: number;
  /** Our writes since it began, which it may not show. */
  edits: Edit[];
  done: Promise<void>;
}

/** Keeps the snapshot: takes hints, decides when to read, and lets only a newer read replace an older. */
export class Reader {
  readonly error: ReadError;
  readonly #context: PullContext;
  readonly #state: PullContext["state"];
  readonly #host: ReaderHost;
  #reads: Read[] = [];
  #writes = 0;
  #started = 0;
  #landed = 0;

  constructor(context: PullContext, host: ReaderHost) {
    const { scheduler } = context;
    this.error = new ReadError(context);
    this.#context = context;
    this.#state = context.state;
    this.#host = host;

    scheduler.add({ name: "read", dueAt: () => this.#dueAt(), run: () => this.#readInBackground() });
    scheduler.add({ name: "urgent read", dueAt: () => this.#overtakeAt(), run: () => this.refresh().catch(() => {}) });
    scheduler.add({
      name: "read context",
      dueAt: () => (this.snapshot && this.#state.freshness.get().waiting.some(isAboutContext) ? 0 : undefined),
      run: () => this.#readContext(),
    });
  }

  /** A snapshot cannot be evaluated without its context, so it counts as dropped when that is. */
  get snapshot(): Snapshot | undefined {
    return this.context && this.#state.snapshot.get();
  }

  /** Absent only where the pull request has never been read. */
  get history(): HeadHistory | undefined {
    return this.snapshot ?? this.#state.headHistory.get();
  }

  /** Whether an upgrade has dropped the snapshot of an open pull request. It is then read again without being asked. */
  get isDropped(): boolean {
    return !this.snapshot && this.history?.state === "open";
  }

  get context(): Context | undefined {
    return this.#state.context.get();
  }

  get stale(): boolean {
    return isStale(this.#state.freshness.get());
  }

  /** When GitHub is next asked about mergeability, unless it has been asked more than so many `times`. */
  recheckAt(times: number): number | undefined {
    const { unknowns, recheckAt } = this.#state.freshness.get();
    return unknowns <= times ? recheckAt : undefined;
  }

  get warningDueAt(): number | undefined {
    return warningDueAt(this.#state.freshness.get());
  }

  /** Takes the repository's answer. Only a pull request that has changed in another way is read. */
  baseChecked(askedAt: number, reading: BaseReading | undefined): void {
    const { snapshot } = this;
    const freshness = this.#state.freshness.get();
    if (!snapshot || !freshness.baseCheck || snapshot.readAt > askedAt) return;

    if (reading?.headSha === snapshot.headSha && reading.baseRef === snapshot.baseRef) {
      const [remaining, checked] = afterBaseCheck(freshness, snapshot, reading, { askedAt, now: Date.now() });
      this.#state.freshness.set(remaining);
      this.#state.snapshot.set(checked);
    } else {
      this.#state.freshness.set({ ...freshness, baseCheck: undefined });
      this.hint({ urgency: "soon" });
    }
  }

  hint(hint: Hint): void {
    const { snapshot, context } = this;

    const weight = snapshot && context && this.#isIdle ? weigh(snapshot, hint, context) : { read: hint.urgency };
    if (weight.read === false) {
      if (weight.snapshot !== snapshot) this.#keep(this.#state.freshness.get(), weight.snapshot);
      return;
    }

    const isClosed = this.history && this.history.state !== "open" && hint.sign?.kind !== "state";
    const weighed: Hint = { ...hint, urgency: isClosed ? "if-attended" : weight.read };
    const hinted = withHint(this.#state.freshness.get(), weighed, this.#moment(), this.#reads.at(-1)?.lastHint);
    this.#state.freshness.set(withBaseCheck(hinted, hint, snapshot?.baseSha, Date.now()));
    this.#context.scheduler.arm();
  }

  /** Puts one of our own writes on the snapshot, so that its echo needs no read. */
  apply(write: Edit): void {
    const edit: Edit = (snapshot) => ({ ...write(snapshot), edited: true });

    for (const read of this.#reads) read.edits.push(edit);
    if (this.snapshot) this.#keep(this.#state.freshness.get(), edit(this.snapshot));
  }

  /** Makes a write that someone could undo before its answer is here, and applies it. */
  async write(request: Promise<unknown>, edit: Edit): Promise<void> {
    const lastRead = this.#started;
    this.#writes++;
    await request.finally(() => this.#writes--);

    // A read that overtook the answer may have shown the undoing, which the edit is about to hide.
    if (this.#landed > lastRead) this.hint({ urgency: "soon" });
    this.apply(edit);
  }

  /** Waits for a read that began after the last hint, sharing one that is under way. */
  refresh(): Promise<void> {
    const latest = this.#reads.at(-1);

    return latest?.lastHint === this.#state.freshness.get().lastHint ? latest.done : this.read();
  }

  /** Starts a read now. With `freshContext`, the policy and the branch rules are read anew too. */
  read({ freshContext = false } = {}): Promise<void> {
    const { promise: done, resolve } = Promise.withResolvers<void>();
    const read: Read = { number: ++this.#started, lastHint: this.#state.freshness.get().lastHint, edits: [], done };
    this.#reads.push(read);

    resolve(this.#perform(read, freshContext));
    return done;
  }

  async #perform(read: Read, freshContext: boolean): Promise<void> {
    const startedAt = Date.now();
    const finish = (): void => {
      this.#reads = this.#reads.filter((other) => other !== read);
    };

    const fetching = fetchPull(this.#context, this.#host.ref, this.snapshot, freshContext);
    const [reading, context] = await fetching.catch((error: unknown) => {
      finish();
      if (read.number > this.#landed) this.#failed(error);
      throw error;
    });
    finish();
    if (read.number < this.#landed) return;
    this.#landed = read.number;

    const snapshot = read.edits.reduce((edited, edit) => edit(edited), nextSnapshot(this.history, reading, startedAt));
    const delivery = this.#state.freshness.get().waiting.at(-1)?.hint.delivery;
    log("read", { repo: reading.repo.name, pr: reading.number, delivery });

    this.#state.context.set(context);
    this.error.clear();
    this.#keep(afterRead(this.#state.freshness.get(), snapshot, read.lastHint, this.#moment()), snapshot);
  }

  /** Any read of the snapshot brings its context too, so this gives way to one. */
  async #readContext(): Promise<void> {
    await Promise.allSettled(this.#reads.map(({ done }) => done));
    const { lastHint, waiting } = this.#state.freshness.get();
    const lastRead = this.#started;
    if (!this.snapshot || !waiting.some(isAboutContext) || this.#reads.length > 0) return;

    const context = await fetchContext(this.#context, this.#host.ref, this.snapshot.baseRef);
    if (this.#started > lastRead) return;

    const wasWatched = this.#host.watched;
    const freshness = this.#state.freshness.get();
    const remaining = freshness.waiting.filter((item) => !isAboutContext(item) || item.number > lastHint);
    this.#state.context.set(context);
    this.#state.freshness.set({ ...freshness, waiting: remaining });

    // Nothing has kept the snapshot fresh, and the ready label is about to follow it.
    if (!wasWatched && this.#host.watched) this.hint({ urgency: "soon" });
    this.#host.reconcile();
  }

  #keep(freshness: Freshness, snapshot: Snapshot): void {
    const { context } = this;
    const [remaining, ticked] =
      context && this.#isIdle ? absorb(freshness, snapshot, context, Date.now()) : [freshness, snapshot];

    this.#state.freshness.set(remaining);
    this.#state.snapshot.set(ticked);
    this.#host.reconcile();
  }

  #failed(error: unknown): void {
    const hinted = this.#state.freshness.get().waiting.length > 0;
    const grace = this.history ? NOT_FOUND_GRACE.read : hinted ? NOT_FOUND_GRACE.hinted : 0;
    this.error.failed(error);

    // Only a good read ends the outage, so one must follow even where a caller's question began it.
    if (this.#host.watched && this.#wantedAt() === undefined) this.hint({ urgency: "soon" });

    if (Date.now() >= (this.error.missingSince ?? Infinity) + grace) this.#host.forget();
    else this.#host.reconcile();
  }

  /** A read or write under way may bring something older than a hint, so hints are weighed once it has landed. */
  get #isIdle(): boolean {
    return this.#reads.length === 0 && this.#writes === 0;
  }

  #moment(): Moment {
    return { now: Date.now(), watched: this.#host.watched };
  }

  #priority(): Priority {
    const hints = this.#state.freshness.get().waiting.map(({ hint }) => hint);
    if (!this.#host.watched && !hints.some(({ keepsWatched }) => keepsWatched)) return "spare";

    const isUrgent = ({ urgency, sign }: Hint): boolean =>
      urgency === "now" || (sign?.kind === "check" && sign.check.state === "failed");
    return hints.some(isUrgent) ? "urgent" : "background";
  }

  #wantedAt(): number | undefined {
    return this.isDropped ? 0 : readDueAt(this.#state.freshness.get(), this.#host.watched);
  }

  #dueAt(): number | undefined {
    const dueAt = this.#wantedAt();

    return dueAt === undefined ? undefined : Math.max(dueAt, this.error.deferredUntil(this.#priority()));
  }

  /** An urgent hint does not wait for a read that began before it. */
  #overtakeAt(): number | undefined {
    const latest = this.#reads.at(-1);
    if (!latest || !this.#host.watched) return undefined;

    const later = this.#state.freshness.get().waiting.filter(({ number }) => number > latest.lastHint);
    return earliest(later.filter(({ hint }) => hint.urgency === "now").map(({ dueAt }) => dueAt));
  }

  async #readInBackground(): Promise<void> {
    const priority = this.#priority();
    const until = priority === "urgent" ? undefined : await this.#reserve(priority);
    if (this.#wantedAt() === undefined) return;

    if (!until) await this.refresh();
    else if (this.error.defer(priority, until)) this.#host.reconcile();
  }

  #reserve(priority: Priority): Promise<number | undefined> {
    return reserveQuery(this.#context.env, this.#host.ref.repo, priority).catch((error: unknown) => {
      this.#failed(error);
      throw error;
    });
  }
}
