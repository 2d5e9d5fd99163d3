import { log } from "../../core/log.ts";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import { DAY } from "../../core/time.ts";
import type { Activity } from "../../dashboard/state/activity.ts";
import { pullRequestOf, repositoryOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Query } from "../store.ts";
import type { Services } from "./services.ts";

/** By then a closed pull request has erased itself. */
const CLOSED_KEPT_FOR = 31 * DAY;

const migrations = [
  `CREATE TABLE closed (
     repo_id INTEGER NOT NULL, number INTEGER NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (repo_id, number)) WITHOUT ROWID`,
];

/** What happens to all that we hold of a repository when it leaves this installation. */
export class RemovedRepositories {
  readonly #services: Services;
  readonly #activity: Activity;
  readonly #query: Query;
  readonly #moves: Outbox<PullRef>;
  readonly #erasures: Outbox<{ repo: RepoRef; number?: number }>;

  constructor(services: Services, activity: Activity) {
    const { objectContext, coverage, index } = services;
    this.#services = services;
    this.#activity = activity;
    this.#query = objectContext.store.table("closed", migrations);
    this.#moves = new Outbox(objectContext, "moves", (pull) =>
      pullRequestOf(objectContext.env, pull).hint(pull, { urgency: "now" }),
    );

    this.#erasures = new Outbox(objectContext, "erasures", async ({ repo, number }) => {
      if (coverage.get(repo)) return;
      await (number
        ? pullRequestOf(objectContext.env, { repo, number })
        : repositoryOf(objectContext.env, repo)
      ).forget();
    });

    index.listen((pull, row) => {
      if (!row) this.#noteClosed(pull);
    });
  }

  /** With `successor`, another installation of ours has it now, and its pull requests keep their monitors and claims. */
  remove(repo: RepoRef, successor: RepoRef | undefined): void {
    const { coverage, freezes, index } = this.#services;
    const open = index.rows([repo.id]).map(({ number }) => number);
    const closed = this.#query<{ number: number }>("DELETE FROM closed WHERE repo_id = ? RETURNING number", repo.id);

    coverage.remove(repo);
    freezes.forget(repo);
    this.#activity.forget(repo.id);
    for (const number of open) index.put({ repo, number }, Number.MAX_SAFE_INTEGER, undefined);
    log(successor ? "repository-moved" : "repository-removed", { repo: repo.name, to: successor?.name });

    if (successor) {
      this.#moves.sendAll(
        open.map((number) => ({ lane: pullKey({ repo, number }), message: { repo: successor, number } })),
      );
      return;
    }

    const numbers = new Set([...open, ...closed.map(({ number }) => number), undefined]);
    this.#erasures.sendAll([...numbers].map((number) => ({ lane: `${repo.id}#${number}`, message: { repo, number } })));
  }

  /** The index holds only open pull requests, and a closed one must be found too. */
  #noteClosed({ repo, number }: PullRef): void {
    if (!this.#services.coverage.get(repo)) return;

    this.#query("DELETE FROM closed WHERE repo_id = ? AND at < ?", repo.id, Date.now() - CLOSED_KEPT_FOR);
    this.#query("INSERT OR REPLACE INTO closed VALUES (?, ?, ?)", repo.id, number, Date.now());
  }
}
