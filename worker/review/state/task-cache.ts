import type { Evaluation } from "../../core/evaluation.ts";
import { unless } from "../../core/problem.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { Cache } from "../../durable/cache.ts";
import { githubAsApp, repositoryOf } from "../../durable/env.ts";
import type { Pull, PullModule } from "../../durable/pull-request/pull.ts";
import type { Cell } from "../../durable/store.ts";
import { readChange } from "../../github/diffs.ts";
import type { Change } from "../rules/change.ts";
import type { RepoGuidance } from "../rules/guidance.ts";

/** The change is from where the head left the base, so the base's moving on does not alter it. */
function changeKey({ headSha, baseRef }: Snapshot): string {
  return `${headSha} ${baseRef}`;
}

function taskKey(snapshot: Snapshot): string {
  return `${changeKey(snapshot)} ${snapshot.defaultSha}`;
}

/** What a task needs from GitHub. It is fetched as soon as a reviewer is waited for, so that a claim waits for nothing. */
export class TaskCache implements PullModule {
  readonly #pull: Pull;
  readonly #changes: Cache<Change>;
  readonly #preparation: Cell<{ wanted?: string; done?: string }>;

  constructor(pull: Pull) {
    const { store, scheduler } = pull.objectContext;
    this.#pull = pull;
    this.#changes = new Cache(store, "review-change", { life: () => Infinity, size: 1 });
    this.#preparation = store.cell("review-preparation", {});

    scheduler.add({
      name: "review task",
      dueAt: () => {
        const { wanted, done } = this.#preparation.get();
        return wanted && wanted !== done ? 0 : undefined;
      },
      run: () => this.#prepare(),
    });
    pull.join(this);
  }

  change(snapshot: Snapshot): Promise<Change> {
    const { repo, headSha, baseSha = snapshot.defaultSha ?? headSha } = snapshot;
    const github = githubAsApp(this.#pull.env, repo);

    // GitHub refuses to compare a very large change, which can still be reviewed from a checkout.
    const read = async (): Promise<Change> =>
      (await unless(["refused"], readChange(github, repo, baseSha, headSha))) ?? { baseSha, files: [] };
    return this.#changes.get(changeKey(snapshot), read);
  }

  async guidance({ repo, defaultSha }: Snapshot): Promise<RepoGuidance> {
    return repositoryOf(this.#pull.env, repo).guidance.at(repo, defaultSha);
  }

  both(snapshot: Snapshot): Promise<[Change, RepoGuidance]> {
    return Promise.all([this.change(snapshot), this.guidance(snapshot)]);
  }

  reconcile({ pull, reviewStatus }: Evaluation): undefined {
    const isWanted = reviewStatus.waitingOn.length > 0 || reviewStatus.claims.length > 0;

    this.#preparation.set({ ...this.#preparation.get(), wanted: isWanted ? taskKey(pull) : undefined });
  }

  async #prepare(): Promise<void> {
    const { pull } = this.#pull.evaluation();
    await this.both(pull);

    this.#preparation.set({ ...this.#preparation.get(), done: taskKey(pull) });
  }
}
