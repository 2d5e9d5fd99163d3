import { isGateCheck } from "../../core/gate-check.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { CheckDelivery } from "../../github/deliveries.ts";
import { Collaborators } from "../../jobs/state/collaborators.ts";
import { MergeQueues } from "../../merge/state/merge-queues.ts";
import { Guidance } from "../../review/state/guidance.ts";
import { BuildWatches } from "../../toolsets/state/build-watches.ts";
import { BaseObject } from "../base-object.ts";
import { installationOf } from "../env.ts";
import { createServices } from "./services.ts";

/** One repository: what its pull requests share, and the way to them from a commit or a branch. */
export class Repository extends BaseObject {
  readonly #services = createServices(this.objectContext);
  accessor guidance = new Guidance(this.#services);
  readonly #queues = new MergeQueues(this.#services);
  accessor collaborators = new Collaborators(this.#services);
  readonly #builds = new BuildWatches(this.#services);

  accessor routes = this.#services.routes;
  accessor settings = this.#services.settings;
  accessor gateChecks = this.#services.gateChecks;
  accessor ci = this.#services.ci;
  accessor queues = this.#queues;
  accessor builds = this.#builds;

  async pushed(repo: RepoRef, branch: string, sha: string): Promise<void> {
    this.#queues.hintBase(branch, sha);
    this.#services.gateChecks.hintBranch(repo, branch);
    this.#services.routes.baseChanged(repo, branch, sha);
    if (!this.#services.settings.isDefaultBranch(branch)) return;

    this.#services.settings.outdate(repo, this.#queues.isBetweenMerges(branch) ? "soon" : "now");
    if (repo.name.endsWith("/.github")) await installationOf(this.#services.env, repo).coverage.notifyAll("policy");
  }

  /** Its name, owner, settings or branch rules may have changed. */
  changed(repo: RepoRef): void {
    this.#services.settings.outdateAll(repo);
    this.#queues.hintRepository(repo);
    this.#services.gateChecks.hintRepository(repo);
  }

  async checked({ repo, sha, numbers, hint, endedRun }: CheckDelivery): Promise<void> {
    if (endedRun) this.#builds.hint(endedRun);

    const { sign } = hint;
    if (sign?.kind === "check" && isGateCheck(sign.check.name))
      return this.#services.gateChecks.hintCheck(sha, sign.check);

    if (!this.#queues.hintCommit(sha)) await this.#services.routes.hintCommit(repo, sha, numbers, hint);
  }

  /** Deletes all that it holds. */
  forget(): Promise<void> {
    return this.objectContext.store.erase();
  }
}
