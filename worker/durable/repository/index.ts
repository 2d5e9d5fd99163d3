import type { RepoRef } from "../../core/reference.ts";
import { MergeLease } from "../../merge/state/merge-lease.ts";
import { Guidance } from "../../review/state/guidance.ts";
import { BuildWatches } from "../../toolsets/state/build-watches.ts";
import { BaseObject } from "../base-object.ts";
import { installationOf } from "../env.ts";
import { Routes } from "./routes.ts";
import { RepositorySettings } from "./settings.ts";

/** One repository: what its pull requests share, and the way to them from a commit or a branch. */
export class Repository extends BaseObject {
  readonly #routes = new Routes(this.objectContext);
  readonly #settings = new RepositorySettings(this.objectContext, this.#routes);
  readonly #guidance = new Guidance(this.objectContext);
  readonly #mergeLease = new MergeLease(this.objectContext);
  readonly #builds = new BuildWatches(this.objectContext);

  async pushed(repo: RepoRef, branch: string, sha: string, delivery?: string): Promise<void> {
    this.#routes.hintBase(repo, branch, { urgency: "if-attended", sign: { kind: "base", sha }, delivery });
    if (!this.#settings.isDefaultBranch(branch)) return;

    this.#settings.outdate(repo);
    if (repo.name.endsWith("/.github")) await installationOf(this.env, repo).coverage.sharedPolicyChanged();
  }

  /** Deletes all that it holds. */
  forget(): Promise<void> {
    return this.objectContext.store.erase();
  }

  get routes(): Routes {
    return this.#routes;
  }

  get settings(): RepositorySettings {
    return this.#settings;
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
