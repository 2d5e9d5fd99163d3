import { isLongLived } from "../../core/ended-base.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { isAboutBase } from "../../core/freshness.ts";
import { type Row, rowOf } from "../../core/row.ts";
import { installationOf, repositoryOf } from "../env.ts";
import type { Route } from "../repository/schema.ts";
import type { BaseServices } from "./pull.ts";

/** Keeps the installation's index and the repository's routes up to date with this pull request. */
export class Publisher {
  readonly #services: BaseServices;
  readonly #outbox: ReturnType<BaseServices["state"]["indexUpdates"]>;

  constructor(services: BaseServices) {
    const { env, state, pull, scheduler } = services;
    this.#services = services;
    this.#outbox = state.indexUpdates((update) =>
      update.to === "index"
        ? installationOf(env, update.ref.repo).index.put(update.ref, update.version, update.row)
        : repositoryOf(env, update.ref.repo).routes.put(update.ref, update.version, update.route, update.branch),
    );
    scheduler.onFailingChange(() => pull.reconcile());
  }

  /** Lets a caller's next question to the index see what the caller has just done. */
  flush(): Promise<void> {
    return this.#outbox.flush();
  }

  /** The index has lost the row, or the repository has changed its copy of the route. */
  sendAgain(what: "row" | "route"): void {
    const { state, pull } = this.#services;
    if (!pull.reader.snapshot) return;

    state.published.set({ ...state.published.get(), [what]: "" });
    pull.byAlarm("reconcile");
  }

  reconcile(evaluation: Evaluation): undefined {
    const { pull, scheduler } = this.#services;
    const { state, readAt, headRef, headRepo, repo } = evaluation.pull;
    const branch = headRepo === repo.name && !isLongLived(headRef, evaluation.context) ? headRef : undefined;

    if (state !== "open") this.#publish(undefined, undefined, readAt, branch);
    else {
      const row = rowOf(evaluation, {
        attended: pull.watched,
        stale: pull.reader.error.message,
        failing: scheduler.failing(),
      });
      this.#publish(row, this.#routeOf(evaluation), readAt, branch);
    }
  }

  gone(): void {
    this.#publish(undefined, undefined, Date.now());
  }

  #routeOf({ pull, ci, blockers }: Evaluation): Route {
    const { nodeId, headSha, baseRef, baseSha } = pull;
    const { watched } = this.#services.pull;
    const { waiting, baseCheck, baseCheckedAt: readAt = pull.readAt } = this.#services.state.freshness.get();

    // One that nobody watches keeps its last known mergeability, unless its row has to say more about the base.
    const isUndecided = pull.mergeable === "unknown" || blockers.some(({ code }) => code === "unconfirmed");
    const awaited = this.#services.state.failures.get()?.failures.filter(({ base }) => base?.unsettledSince) ?? [];
    const failed = ci.failed.map(({ name }) => ({
      name,
      onBase: pull.failingOnBase.includes(name),
      awaitsPass: awaited.some(({ check }) => check.name === name) || undefined,
    }));
    const check = baseCheck && (watched || isUndecided || failed.length > 0) ? { nodeId, at: baseCheck.at } : undefined;

    return { headSha, baseRef, baseSha, readAt, watched, baseMoved: waiting.some(isAboutBase), failed, check };
  }

  #publish(row: Row | undefined, route: Route | undefined, readAt: number, branch?: string): void {
    const { state } = this.#services;
    const { ref } = this.#services.pull;
    const before = state.published.get();

    // Versions follow the clock, so that they keep rising after this object has been erased.
    const version = Math.max(before.version + 1, Date.now());
    const after = {
      version,
      row: JSON.stringify(row ?? readAt),
      route: JSON.stringify(route && { ...route, readAt: 0 }),
    };
    if (after.row === before.row && after.route === before.route) return;

    state.published.set(after);
    if (after.route !== before.route || (branch && before.version === 0))
      this.#outbox.send("routes", { to: "routes", ref, version, route, branch }, "route");
    if (after.row !== before.row) this.#outbox.send("index", { to: "index", ref, version, row }, "row");
  }
}
