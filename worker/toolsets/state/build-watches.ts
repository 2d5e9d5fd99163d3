import { RpcTarget } from "cloudflare:workers";
import { sweepInterval } from "../../core/config.ts";
import { noticeAt } from "../../core/outage.ts";
import { isProblem, unless } from "../../core/problem.ts";
import { SECOND } from "../../core/time.ts";
import type { ObjectContext } from "../../durable/base-object.ts";
import { githubAsApp } from "../../durable/env.ts";
import { outageSender, type SendOutage } from "../../durable/outage-sender.ts";
import type { Cell, Collection } from "../../durable/store.ts";
import { endedSuites, readRun } from "../../github/runs.ts";
import { type BuildWatch, buildNews } from "../rules/watch.ts";
import { SubjectWatches } from "./subject-watches.ts";

/** A read can lag behind the delivery that announced a run's end, so a hint is good for several. */
const READS_FOR_A_HINT = 3;

interface Doubt {
  dueAt: number;
  readsLeft: number;
}

/** The one-shot watches on this repository's builds. A delivery is a hint, and only a read fires a watch. */
export class BuildWatches extends RpcTarget {
  readonly #objectContext: ObjectContext;
  readonly #watches: SubjectWatches<BuildWatch>;
  /** The runs that may have ended, by id. */
  readonly #doubts: Collection<Doubt>;
  readonly #sweptAt: Cell<number>;
  readonly #sendOutage: SendOutage;

  constructor(objectContext: ObjectContext) {
    super();
    const { env, store, scheduler } = objectContext;
    this.#objectContext = objectContext;
    this.#watches = new SubjectWatches(objectContext);
    this.#doubts = store.collection("doubted-runs");
    this.#sweptAt = store.cell("builds-swept-at", 0);
    this.#sendOutage = outageSender(objectContext);

    scheduler.addEach({
      name: "read builds",
      due: () => [...this.#doubts.all()].map(([key, { dueAt }]) => [key, dueAt]),
      run: (key) => this.#readDoubted(key),
    });
    scheduler.add({
      name: "sweep builds",
      dueAt: () => (this.#watches.all().length > 0 ? this.#sweptAt.get() + sweepInterval(env) : undefined),
      run: () => this.#sweep().catch((error: unknown) => this.#sweepFailed(error)),
    });
  }

  add(watch: BuildWatch): void {
    if (this.#watches.all().length === 0) this.#sweptAt.set(Date.now());
    this.#watches.put(watch);

    // The run may have ended since the caller read it, while no watch was here to take the hint.
    this.#doubt(watch.subject.run, 1);
  }

  async remove(id: string): Promise<void> {
    this.#watches.remove(id);
  }

  hint(run: number): void {
    if (this.#watching(run).length > 0) this.#doubt(run, READS_FOR_A_HINT);
  }

  #watching(run: number): BuildWatch[] {
    return this.#watches.all().filter(({ subject }) => subject.run === run);
  }

  #doubt(run: number, readsLeft: number): void {
    const left = Math.max(readsLeft, this.#doubts.get(String(run))?.readsLeft ?? 0);

    this.#doubts.set(String(run), { dueAt: Date.now(), readsLeft: left });
    this.#objectContext.scheduler.arm();
  }

  async #readDoubted(key: string): Promise<void> {
    const doubt = this.#doubts.get(key);
    await this.#read(Number(key));

    // A hint that came during the read still stands.
    if (!doubt || this.#doubts.get(key) !== doubt) return;

    const readsAgain = doubt.readsLeft > 1 && this.#watching(Number(key)).length > 0;
    if (readsAgain) this.#doubts.set(key, { dueAt: Date.now() + SECOND, readsLeft: doubt.readsLeft - 1 });
    else this.#doubts.delete(key);
  }

  async #read(id: number): Promise<void> {
    const repo = this.#watching(id)[0]?.subject.repo;
    if (!repo) return;

    const run = await unless(["not-found"], readRun(githubAsApp(this.#objectContext.env, repo), repo, id));
    for (const watch of this.#watching(id)) {
      const news = run ? buildNews(run, watch.subject.attempt) : "can no longer be read.";
      if (news) this.#watches.fire(watch, news);
    }
  }

  #sweepFailed(error: unknown): never {
    const since = this.#sweptAt.get() + sweepInterval(this.#objectContext.env);
    const outage = { since, retryAt: isProblem(error) ? error.retryAt : undefined };
    const watchers = this.#watches.all().map(({ agent }) => agent);

    if (Date.now() >= noticeAt(outage)) this.#sendOutage(watchers, outage);
    throw error;
  }

  async #sweep(): Promise<void> {
    const subjects = this.#watches.all().map(({ subject }) => subject);
    const repo = subjects.at(-1)?.repo;
    if (!repo) return;

    const suiteIds = [...new Set(subjects.map(({ suiteId }) => suiteId))];
    const ended = await endedSuites(githubAsApp(this.#objectContext.env, repo), suiteIds);

    this.#sweptAt.set(Date.now());
    for (const { run, suiteId } of subjects) if (ended.includes(suiteId)) this.#doubt(run, 1);
  }
}
