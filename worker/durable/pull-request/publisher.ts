import { isLongLived } from "../../core/ended-base.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import type { PullRef } from "../../core/reference.ts";
import { type Row, rowOf } from "../../core/row.ts";
import { installationOf, repositoryOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Route } from "../repository/routes.ts";
import type { Cell } from "../store.ts";
import type { Pull, PullModule } from "./pull.ts";

/** Without its row or route, an update takes the pull request off that index. */
type Update = { ref: PullRef; version: number } & (
  | { to: "index"; row?: Row }
  | { to: "routes"; route?: Route; branch?: string }
);

interface Published {
  version: number;
  row?: string;
  route?: string;
}

/** Keeps the installation's index and the repository's routes up to date with this pull request. */
export class Publisher implements PullModule {
  readonly #pull: Pull;
  readonly #published: Cell<Published>;
  readonly #outbox: Outbox<Update>;

  constructor(pull: Pull) {
    this.#pull = pull;
    this.#published = pull.objectContext.store.cell("published", { version: 0 });
    this.#outbox = new Outbox(pull.objectContext, "index", (update) =>
      update.to === "index"
        ? installationOf(pull.env, update.ref.repo).index.put(update.ref, update.version, update.row)
        : repositoryOf(pull.env, update.ref.repo).routes.put(update.ref, update.version, update.route, update.branch),
    );
    pull.objectContext.scheduler.onFailingChange(() => pull.reconcile());
    pull.join(this);
  }

  /** Lets a caller's next question to the index see what the caller has just done. */
  flush(): Promise<void> {
    return this.#outbox.flush();
  }

  reconcile(evaluation: Evaluation): undefined {
    const { attended, reader, objectContext } = this.#pull;
    const { state, headSha, baseRef, readAt, headRef, headRepo, repo } = evaluation.pull;
    const branch = headRepo === repo.name && !isLongLived(headRef, evaluation.context) ? headRef : undefined;

    if (state !== "open") this.#publish(undefined, undefined, readAt, branch);
    else {
      const row = rowOf(evaluation, { attended, stale: reader.trouble, failing: objectContext.scheduler.failing() });
      this.#publish(row, { headSha, baseRef, readAt }, readAt, branch);
    }
  }

  gone(): void {
    this.#publish(undefined, undefined, Date.now());
  }

  #publish(row: Row | undefined, route: Route | undefined, readAt: number, branch?: string): void {
    const { ref } = this.#pull;
    const before = this.#published.get();

    // Versions follow the clock, so that they keep rising after this object has been erased.
    const version = Math.max(before.version + 1, Date.now());
    const after = { version, row: JSON.stringify(row ?? readAt), route: route && `${route.headSha} ${route.baseRef}` };
    if (after.row === before.row && after.route === before.route) return;

    this.#published.set(after);
    if (after.route !== before.route || (branch && before.version === 0))
      this.#outbox.send("routes", { to: "routes", ref, version, route, branch }, "route");
    this.#outbox.send("index", { to: "index", ref, version, row }, "row");
  }
}
