import { log } from "../../core/log.ts";
import { type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import { DAY } from "../../core/time.ts";
import { pullRequestOf, repositoryOf } from "../env.ts";
import type { Outbox } from "../outbox.ts";
import type { Services } from "./services.ts";

/** By then a closed pull request has erased itself. */
const CLOSED_KEPT_FOR = 31 * DAY;

/** What happens to all that we hold of a repository when it leaves this installation. */
export class RemovedRepositories {
  readonly #services: Services;
  readonly #moves: Outbox<PullRef>;
  readonly #erasures: Outbox<{ repo: RepoRef; number?: number }>;

  constructor(services: Services) {
    const { env, state, coverage, index } = services;
    this.#services = services;
    this.#moves = state.moves((pull) => pullRequestOf(env, pull).hint(pull, { urgency: "now" }));

    this.#erasures = state.erasures(async ({ repo, number }) => {
      if (!coverage.get(repo)) await (number ? pullRequestOf(env, { repo, number }) : repositoryOf(env, repo)).forget();
    });

    index.listen((pull, row) => {
      if (!row) this.#noteClosed(pull);
    });
  }

  /** With `successor`, another installation of ours has it now, and its pull requests keep their monitors and claims. */
  remove(repo: RepoRef, successor: RepoRef | undefined): void {
    const { coverage, index, state } = this.#services;
    const open = index.rows([repo.id]).map(({ number }) => number);
    const closed = state.closed<{ number: number }>("DELETE FROM closed WHERE repo_id = ? RETURNING number", repo.id);

    coverage.remove(repo);
    state.freezes.delete(String(repo.id));
    state.activity("DELETE FROM activity WHERE repo_id = ?", repo.id);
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
    const { coverage, state } = this.#services;
    if (!coverage.get(repo)) return;

    state.closed("DELETE FROM closed WHERE repo_id = ? AND at < ?", repo.id, Date.now() - CLOSED_KEPT_FOR);
    state.closed("INSERT OR REPLACE INTO closed VALUES (?, ?, ?)", repo.id, number, Date.now());
  }
}
