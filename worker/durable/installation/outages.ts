import { RpcTarget } from "cloudflare:workers";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import { accountOf, pullRequestOf, repositoryOf } from "../env.ts";
import type { Outbox } from "../outbox.ts";
import type { Coverage } from "./coverage.ts";
import type { PullIndex } from "./pull-index.ts";
import type { InstallationContext, Waiter } from "./schema.ts";

type Context = InstallationContext & { coverage: Coverage; index: PullIndex };

/** What the index may lack because GitHub did not answer. When it answers again, all who may be waiting are told. */
export class Outages extends RpcTarget {
  readonly #context: Context;
  readonly #recoveries: Outbox<Waiter>;

  constructor(context: Context) {
    super();
    const { env, state } = context;
    this.#context = context;

    this.#recoveries = state.recoveries((waiter) => {
      if ("pull" in waiter) return pullRequestOf(env, waiter.pull).resume();
      return "repo" in waiter ? repositoryOf(env, waiter.repo).resume() : accountOf(env, waiter).resume();
    });
  }

  /** The pull requests of these repositories that have never been read, and so have no row. */
  unread(repoIds: number[]): (PullRef & { error: string })[] {
    const wanted = new Set(repoIds);

    return [...this.#context.state.unread.all().values()].filter(({ repo }) => wanted.has(repo.id));
  }

  /** Without `error`, the pull request has been read or is gone. */
  noteUnread(pull: PullRef, error: string | undefined): void {
    const { state } = this.#context;
    if (error) state.unread.set(pullKey(pull), { ...pull, error });
    else state.unread.delete(pullKey(pull));
  }

  /** `errors` has the repositories that the sweep missed something of, by id. */
  noteSweep(errors: Map<number, string>): void {
    const { coverage, state } = this.#context;
    const before = state.failedSweeps.get();
    const failed = [...errors].map(([id, error]) => [id, { since: before[id]?.since ?? Date.now(), error }]);
    state.failedSweeps.set(Object.fromEntries(failed));

    const recovered = coverage.all().flatMap(({ repo }) => (before[repo.id] && !errors.has(repo.id) ? repo : []));
    if (recovered.length > 0) this.#resume(recovered);
  }

  #resume(repos: RepoRef[]): void {
    const { coverage, index, scheduler } = this.#context;
    const repoIds = repos.map(({ id }) => id);
    const behind = index.rows(repoIds).filter(({ stale, failing }) => stale || failing.length > 0);
    const waiters: Waiter[] = [
      ...coverage.users().map((userId) => ({ userId })),
      ...repos.map((repo) => ({ repo })),
      ...[...behind, ...this.unread(repoIds)].map(({ repo, number }) => ({ pull: { repo, number } })),
    ];

    scheduler.resume();
    this.#recoveries.sendAll(waiters.map((message) => ({ lane: JSON.stringify(message), message })));
  }
}
