import type { RepoRef } from "../../core/reference.ts";
import { MergeLease } from "../../merge/state/merge-lease.ts";
import { Guidance } from "../../review/state/guidance.ts";
import { BuildWatches } from "../../toolsets/state/build-watches.ts";
import { BaseObject } from "../base-object.ts";
import { installationOf } from "../env.ts";
import type { Routes } from "./routes.ts";
import { createServices } from "./services.ts";
import type { RepositorySettings } from "./settings.ts";

/** One repository: what its pull requests share, and the way to them from a commit or a branch. */
export class Repository extends BaseObject {
  readonly #services = createServices(this.objectContext);
  readonly #guidance = new Guidance(this.#services);
  readonly #mergeLease = new MergeLease(this.#services);
  readonly #builds = new BuildWatches(this.#services);

  async pushed(repo: RepoRef, branch: string, sha: string, delivery?: string): Promise<void> {
    this.#services.routes.hintBase(repo, branch, { urgency: "if-attended", sign: { kind: "base", sha }, delivery });
    if (!this.#services.settings.isDefaultBranch(branch)) return;

    this.#services.settings.outdate(repo);
    if (repo.name.endsWith("/.github")) await installationOf(this.#services.env, repo).coverage.notifyAll("policy");
  }

  /** Deletes all that it holds. */
  forget(): Promise<void> {
    return this.objectContext.store.erase();
  }

  get routes(): Routes {
    return this.#services.routes;
  }

  get settings(): RepositorySettings {
    return this.#services.settings;
  }

  get guidance(): Guidance {
    return this.#guidance;
  }

  get mergeLease(): MergeLease {
    return this.#mergeLease;
  }

  get builds(): BuildWatches {
    return this.#builds;
  }
}
