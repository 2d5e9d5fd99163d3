import { RpcTarget } from "cloudflare:workers";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import type { ObjectContext } from "../base-object.ts";
import { accountOf, pullRequestOf, repositoryOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Cell, Collection } from "../store.ts";
import type { Coverage } from "./coverage.ts";
import type { PullIndex } from "./pull-index.ts";

interface FailedSweep {
  since: number;
  error: string;
}

export type Unread = PullRef & { error: string };

type Waiter = { pull: PullRef } | { repo: RepoRef } | { userId: number };

/** What the index may lack because GitHub did not answer. When it answers again, all who may be waiting are told. */
export class Outages extends RpcTarget {
  readonly #scheduler: Scheduler;
  readonly #coverage: Coverage;
  readonly #index: PullIndex;
  /** By repository id. */
  readonly #sweeps: Cell<Record<string, FailedSweep>>;
  readonly #unread: Collection<Unread>;
  readonly #recoveries: Outbox<Waiter>;

  constructor(objectContext: ObjectContext, coverage: Coverage, index: PullIndex) {
    super();
    const { env, store, scheduler } = objectContext;
    this.#scheduler = scheduler;
    this.#coverage = coverage;
    this.#index = index;
    this.#sweeps = store.cell("failed-sweeps", {});
    this.#unread = store.collection("unread");

    this.#recoveries = new Outbox(objectContext, "recoveries", (waiter) => {
      if ("pull" in waiter) return pullRequestOf(env, waiter.pull).resume();
      return "repo" in waiter ? repositoryOf(env, waiter.repo).resume() : accountOf(env, waiter).resume();
    });
  }

  failedSweep({ id }: RepoRef): FailedSweep | undefined {
    return this.#sweeps.get()[id];
  }

  /** The pull requests of these repositories that have never been read, and so have no row. */
  unread(repoIds: number[]): Unread[] {
    const wanted = new Set(repoIds);

    return [...this.#unread.all().values()].filter(({ repo }) => wanted.has(repo.id));
  }

  /** Without `error`, the pull request has been read or is gone. */
  noteUnread(pull: PullRef, error: string | undefined): void {
    if (error) this.#unread.set(pullKey(pull), { ...pull, error });
    else this.#unread.delete(pullKey(pull));
  }

  /** `errors` has the repositories that the sweep missed something of, by id. */
  noteSweep(errors: Map<number, string>): void {
    const before = this.#sweeps.get();
    const failed = [...errors].map(([id, error]) => [id, { since: before[id]?.since ?? Date.now(), error }]);
    this.#sweeps.set(Object.fromEntries(failed));

    const recovered = this.#coverage.all().flatMap(({ repo }) => (before[repo.id] && !errors.has(repo.id) ? repo : []));
    if (recovered.length > 0) this.#resume(recovered);
  }

  #resume(repos: RepoRef[]): void {
    const repoIds = repos.map(({ id }) => id);
    const troubled = this.#index.rows(repoIds).filter(({ stale, failing }) => stale || failing.length > 0);
    const waiters: Waiter[] = [
      ...this.#coverage.visitors().map((userId) => ({ userId })),
      ...repos.map((repo) => ({ repo })),
      ...[...troubled, ...this.unread(repoIds)].map(({ repo, number }) => ({ pull: { repo, number } })),
    ];

    this.#scheduler.resume();
    this.#recoveries.sendAll(waiters.map((message) => ({ lane: JSON.stringify(message), message })));
  }
}
