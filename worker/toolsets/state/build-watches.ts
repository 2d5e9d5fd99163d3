import { RpcTarget } from "cloudflare:workers";
import { sweepInterval } from "../../core/config.ts";
import { noticeAt } from "../../core/outage.ts";
import { isProblem, unless } from "../../core/problem.ts";
import { SECOND } from "../../core/time.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Services } from "../../durable/repository/services.ts";
import { endedSuites, readRun } from "../../github/runs.ts";
import { type BuildWatch, buildEndedMessage, buildWatchSchema } from "../rules/watch.ts";
import { SubjectWatches } from "./subject-watches.ts";

/** A read can lag behind the delivery that announced a run's end, so a hint is good for several. */
const READS_FOR_A_HINT = 3;

/** The one-shot watches on this repository's builds. A delivery is a hint, and only a read fires a watch. */
export class BuildWatches extends RpcTarget {
  readonly #services: Services;
  readonly #watches: SubjectWatches<BuildWatch>;

  constructor(services: Services) {
    super();
    const { env, state, scheduler } = services;
    this.#services = services;
    this.#watches = new SubjectWatches(services, buildWatchSchema);

    scheduler.addEach({
      name: "read builds",
      due: () => [...state.runsToRead.all()].map(([key, { dueAt }]) => [key, dueAt]),
      run: (key) => this.#readPlanned(key),
    });
    scheduler.add({
      name: "sweep builds",
      dueAt: () => (this.#watches.all().length > 0 ? state.buildsSweptAt.get() + sweepInterval(env) : undefined),
      run: () => this.#sweep().catch((error: unknown) => this.#sweepFailed(error)),
    });
  }

  add(watch: BuildWatch): void {
    if (this.#watches.all().length === 0) this.#services.state.buildsSweptAt.set(Date.now());
    this.#watches.put(watch);

    // The run may have ended since the caller read it, while no watch was here to take the hint.
    this.#planRead(watch.subject.run, 1);
  }

  async remove(id: string): Promise<void> {
    this.#watches.remove(id);
  }

  hint(run: number): void {
    if (this.#watching(run).length > 0) this.#planRead(run, READS_FOR_A_HINT);
  }

  #watching(run: number): BuildWatch[] {
    return this.#watches.all().filter(({ subject }) => subject.run === run);
  }

  #planRead(run: number, readsLeft: number): void {
    const { state, scheduler } = this.#services;
    const left = Math.max(readsLeft, state.runsToRead.get(String(run))?.readsLeft ?? 0);

    state.runsToRead.set(String(run), { dueAt: Date.now(), readsLeft: left });
    scheduler.arm();
  }

  async #readPlanned(key: string): Promise<void> {
    const { runsToRead } = this.#services.state;
    const planned = runsToRead.get(key);
    await this.#read(Number(key));

    // A hint that came during the read still needs its own.
    if (!planned || runsToRead.get(key) !== planned) return;

    const readsAgain = planned.readsLeft > 1 && this.#watching(Number(key)).length > 0;
    if (readsAgain) runsToRead.set(key, { dueAt: Date.now() + SECOND, readsLeft: planned.readsLeft - 1 });
    else runsToRead.delete(key);
  }

  async #read(id: number): Promise<void> {
    const repo = this.#watching(id)[0]?.subject.repo;
    if (!repo) return;

    const run = await unless(["not-found"], readRun(githubAsApp(this.#services.env, repo), repo, id));
    for (const watch of this.#watching(id)) {
      const ending = run ? buildEndedMessage(run, watch.subject.attempt) : "can no longer be read.";
      if (ending) this.#watches.fire(watch, ending);
    }
  }

  #sweepFailed(error: unknown): never {
    const { env, state } = this.#services;
    const since = state.buildsSweptAt.get() + sweepInterval(env);
    const outage = { since, retryAt: isProblem(error) ? error.retryAt : undefined };
    const watchers = this.#watches.all().map(({ agent }) => agent);

    if (Date.now() >= noticeAt(outage)) state.sendOutage(watchers, outage);
    throw error;
  }

  async #sweep(): Promise<void> {
    const subjects = this.#watches.all().map(({ subject }) => subject);
    const repo = subjects.at(-1)?.repo;
    if (!repo) return;

    const suiteIds = [...new Set(subjects.map(({ suiteId }) => suiteId))];
    const ended = await endedSuites(githubAsApp(this.#services.env, repo), suiteIds);

    this.#services.state.buildsSweptAt.set(Date.now());
    for (const { run, suiteId } of subjects) if (ended.includes(suiteId)) this.#planRead(run, 1);
  }
}
