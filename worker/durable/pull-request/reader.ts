import type { Context } from "../../core/context.ts";
import {
  absorb,
  afterRead,
  type Freshness,
  fresh,
  isStale,
  type Moment,
  readDueAt,
  warningDueAt,
  withHint,
} from "../../core/freshness.ts";
import { type Hint, weigh } from "../../core/hint.ts";
import { log, messageOf } from "../../core/log.ts";
import { nextSnapshot } from "../../core/next-snapshot.ts";
import type { Outage } from "../../core/outage.ts";
import { isProblem } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Reading, Snapshot } from "../../core/snapshot.ts";
import type { Edit } from "../../core/snapshot-edits.ts";
import { earliest, HOUR, SECOND } from "../../core/time.ts";
import { readPull } from "../../github/snapshot.ts";
import type { ObjectContext } from "../base-object.ts";
import { type Env, githubAsApp, installationOf, repositoryOf, reserveQuery } from "../env.ts";
import type { Priority } from "../leases.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Cell } from "../store.ts";

/** How long GitHub may deny a pull request before we believe it: one that we have read, and one only hinted at. */
const PATIENCE = { read: HOUR, hinted: 10 * SECOND };
const SHORT_WAIT = 10 * SECOND;

export interface ReaderHost {
  ref(): PullRef;
  attended(): boolean;
  /** The snapshot, or what can be said of its age, has changed. */
  changed(): void;
  gone(): void;
}

interface Read {
  number: number;
  lastHint: number;
  /** Our writes since it began, which it may not show. */
  edits: Edit[];
  done: Promise<void>;
}

interface Trouble {
  /** Why the snapshot is older than it should be. */
  message?: string;
  outage?: Outage;
  missingSince?: number;
  /** When the installation will have budget for a read of this priority. */
  deferred?: { priority: Priority; until: number };
}

/** Keeps the snapshot: takes hints, decides when to read, and lets only a newer read replace an older. */
export class Reader {
  readonly #env: Env;
  readonly #scheduler: Scheduler;
  readonly #host: ReaderHost;
  readonly #snapshot: Cell<Snapshot | undefined>;
  readonly #context: Cell<Context | undefined>;
  readonly #freshness: Cell<Freshness>;
  readonly #trouble: Cell<Trouble>;
  #reads: Read[] = [];
  #writes = 0;
  #started = 0;
  #landed = 0;

  constructor({ env, store, scheduler }: ObjectContext, host: ReaderHost) {
    this.#env = env;
    this.#scheduler = scheduler;
    this.#host = host;
    this.#snapshot = store.cell("snapshot", undefined);
    this.#context = store.cell("context", undefined);
    this.#freshness = store.cell("freshness", fresh);
    this.#trouble = store.cell("trouble", {});

    scheduler.add({ name: "read", dueAt: () => this.#dueAt(), run: () => this.#readInBackground() });
    scheduler.add({ name: "urgent read", dueAt: () => this.#overtakeAt(), run: () => this.refresh().catch(() => {}) });
  }

  get snapshot(): Snapshot | undefined {
    return this.#snapshot.get();
  }

  get context(): Context | undefined {
    return this.#context.get();
  }

  get stale(): boolean {
    return isStale(this.#freshness.get());
  }

  get trouble(): string | undefined {
    return this.#trouble.get().message;
  }

  /** Set from a failed read or sweep until the next good read. */
  get outage(): Outage | undefined {
    return this.#trouble.get().outage;
  }

  /** When GitHub is next asked about mergeability, unless it has been asked more than so many `times`. */
  recheckAt(times: number): number | undefined {
    const { unknowns, recheckAt } = this.#freshness.get();
    return unknowns <= times ? recheckAt : undefined;
  }

  get warningDueAt(): number | undefined {
    return warningDueAt(this.#freshness.get());
  }

  /** The sweep cannot reach GitHub, so nothing vouches for the snapshot until it is read again. */
  doubt(message: string, retryAt?: number): void {
    this.#trouble.set({ ...this.#trouble.get(), message, outage: this.#outageWith(retryAt) });
  }

  hint(hint: Hint): void {
    const { snapshot, context } = this;

    const weight = snapshot && context && this.#settled ? weigh(snapshot, hint, context) : { read: hint.urgency };
    if (weight.read === false) {
      if (weight.snapshot !== snapshot) this.#keep(this.#freshness.get(), weight.snapshot);
      return;
    }

    const over = snapshot && snapshot.state !== "open" && hint.sign?.kind !== "state";
    const weighed: Hint = { ...hint, urgency: over ? "if-attended" : weight.read };
    this.#freshness.set(withHint(this.#freshness.get(), weighed, this.#moment(), this.#reads.at(-1)?.lastHint));
    this.#scheduler.arm();
  }

  /** Puts one of our own writes on the snapshot, so that its echo needs no read. */
  apply(write: Edit): void {
    const edit: Edit = (snapshot) => ({ ...write(snapshot), edited: true });

    for (const read of this.#reads) read.edits.push(edit);
    if (this.snapshot) this.#keep(this.#freshness.get(), edit(this.snapshot));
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

    return latest?.lastHint === this.#freshness.get().lastHint ? latest.done : this.read();
  }

  /** Starts a read now. With `freshContext`, the policy and the branch rules are read anew too. */
  read({ freshContext = false } = {}): Promise<void> {
    const { promise: done, resolve } = Promise.withResolvers<void>();
    const read: Read = { number: ++this.#started, lastHint: this.#freshness.get().lastHint, edits: [], done };
    this.#reads.push(read);

    resolve(this.#perform(read, freshContext));
    return done;
  }

  async #perform(read: Read, freshContext: boolean): Promise<void> {
    const startedAt = Date.now();
    const finish = (): void => {
      this.#reads = this.#reads.filter((other) => other !== read);
    };

    const [reading, context] = await this.#fetch(freshContext).catch((error: unknown) => {
      finish();
      if (read.number > this.#landed) this.#failed(error);
      throw error;
    });
    finish();
    if (read.number < this.#landed) return;
    this.#landed = read.number;

    const snapshot = read.edits.reduce((edited, edit) => edit(edited), nextSnapshot(this.snapshot, reading, startedAt));
    const delivery = this.#freshness.get().waiting.at(-1)?.hint.delivery;
    log("read", { repo: reading.repo.name, pr: reading.number, delivery });

    this.#context.set(context);
    this.#trouble.set({});
    this.#keep(afterRead(this.#freshness.get(), snapshot, read.lastHint, this.#moment()), snapshot);
  }

  async #fetch(fresh: boolean): Promise<[Reading, Context]> {
    const ref = this.#host.ref();
    const repository = repositoryOf(this.#env, ref.repo);
    const base = this.snapshot?.baseRef;

    const [reading, early, freeze] = await Promise.all([
      readPull(githubAsApp(this.#env, ref.repo), ref, this.snapshot),
      base === undefined ? undefined : repository.settings.context(ref.repo, { base, fresh }),
      installationOf(this.#env, ref.repo).freezes.of(ref.repo),
    ]);

    const { repo, baseRef, defaultSha } = reading;
    const stillHolds = early && baseRef === base && early.defaultSha === defaultSha;
    const context = stillHolds ? early : await repository.settings.context(repo, { base: baseRef, defaultSha, fresh });
    return [reading, { ...context, freeze }];
  }

  #keep(freshness: Freshness, snapshot: Snapshot): void {
    const { context } = this;
    const [remaining, ticked] =
      context && this.#settled ? absorb(freshness, snapshot, context, Date.now()) : [freshness, snapshot];

    this.#freshness.set(remaining);
    this.#snapshot.set(ticked);
    this.#host.changed();
  }

  #failed(error: unknown): void {
    const now = Date.now();
    const missingSince = isProblem(error, "not-found") ? (this.#trouble.get().missingSince ?? now) : undefined;
    const hinted = this.#freshness.get().waiting.length > 0;
    const patience = this.snapshot ? PATIENCE.read : hinted ? PATIENCE.hinted : 0;

    const outage = this.#outageWith(isProblem(error) ? error.retryAt : undefined);
    this.#trouble.set({ message: messageOf(error), outage, missingSince });

    // Only a good read ends the outage, so one must follow even where a caller's question began it.
    if (this.#host.attended() && readDueAt(this.#freshness.get()) === undefined) this.hint({ urgency: "soon" });

    if (missingSince !== undefined && now >= missingSince + patience) this.#host.gone();
    else this.#host.changed();
  }

  #outageWith(retryAt: number | undefined): Outage {
    return { since: this.outage?.since ?? Date.now(), retryAt };
  }

  /** A read or write under way may bring something older than a hint, so hints are weighed once it has landed. */
  get #settled(): boolean {
    return this.#reads.length === 0 && this.#writes === 0;
  }

  #moment(): Moment {
    return { now: Date.now(), attended: this.#host.attended() };
  }

  #priority(): Priority {
    const hints = this.#freshness.get().waiting.map(({ hint }) => hint);
    if (!this.#host.attended() && !hints.some(({ keepsWatched }) => keepsWatched)) return "spare";

    const isUrgent = ({ urgency, sign }: Hint): boolean =>
      urgency === "now" || (sign?.kind === "check" && sign.check.state === "failed");
    return hints.some(isUrgent) ? "urgent" : "background";
  }

  #dueAt(): number | undefined {
    const dueAt = readDueAt(this.#freshness.get());
    const { deferred } = this.#trouble.get();

    return dueAt !== undefined && deferred?.priority === this.#priority() ? Math.max(dueAt, deferred.until) : dueAt;
  }

  /** An urgent hint does not wait for a read that began before it. */
  #overtakeAt(): number | undefined {
    const latest = this.#reads.at(-1);
    if (!latest || !this.#host.attended()) return undefined;

    const later = this.#freshness.get().waiting.filter(({ number }) => number > latest.lastHint);
    return earliest(later.filter(({ hint }) => hint.urgency === "now").map(({ dueAt }) => dueAt));
  }

  async #readInBackground(): Promise<void> {
    const priority = this.#priority();
    const until = priority === "urgent" ? undefined : await this.#reserve(priority);
    if (readDueAt(this.#freshness.get()) === undefined) return;

    if (until) this.#defer(priority, until);
    else await this.refresh();
  }

  #reserve(priority: Priority): Promise<number | undefined> {
    return reserveQuery(this.#env, this.#host.ref().repo, priority).catch((error: unknown) => {
      this.#failed(error);
      throw error;
    });
  }

  /** Those who watch are told of a long wait, as they are of an outage. */
  #defer(priority: Priority, until: number): void {
    this.#trouble.set({ ...this.#trouble.get(), deferred: { priority, until } });
    if (until < Date.now() + SHORT_WAIT) return;

    const outage = priority === "spare" ? this.outage : this.#outageWith(until);
    this.#trouble.set({ ...this.#trouble.get(), message: "It is waiting for spare API budget.", outage });
    this.#host.changed();
  }
}
