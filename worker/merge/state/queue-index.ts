import { RpcTarget } from "cloudflare:workers";
import type { BriefPlace, QueueSummary } from "../../core/merge-queue.ts";
import type { PullRef, RepoRef } from "../../core/reference.ts";
import type { Services } from "../../durable/installation/services.ts";

/** What an installation knows of its repositories' merge queues, so that a list calls only those that have one. */
export class QueueIndex extends RpcTarget {
  readonly #services: Services;
  readonly #onChange: (repo: RepoRef) => void;

  constructor(services: Services, onChange: (repo: RepoRef) => void) {
    super();
    this.#services = services;
    this.#onChange = onChange;
  }

  put(repoId: number, summary: QueueSummary): void {
    const { coverage, state } = this.#services;
    const covered = coverage.get({ id: repoId });
    if (!covered) return;

    state.queues.set(String(repoId), summary);
    this.#onChange(covered.repo);
  }

  /** Those of these repositories that have a queue to show. The caller has checked who may see them. */
  listed(repoIds: number[]): number[] {
    return repoIds.filter((id) => Date.now() < (this.#services.state.queues.get(String(id))?.listedUntil ?? 0));
  }

  placeOf({ repo, number }: PullRef): BriefPlace | undefined {
    return this.#services.state.queues.get(String(repo.id))?.places[number];
  }
}
