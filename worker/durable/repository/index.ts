import type { RepoRef } from "../../core/reference.ts";
import { MergeTurn } from "../../merge/state/merge-lease.ts";
import { Guidance } from "../../review/state/guidance.ts";
import { BuildWatches } from "../../toolsets/state/build-watches.ts";
import { Shell } from "../base-object.ts";
import { installationOf } from "../env.ts";
import { Routes } from "./routes.ts";
import { RepositorySettings } from "./settings.ts";

/** One repository: what its pull requests share, and the way to them from a commit or a branch. */
export class Repository extends Shell {
  readonly #routes = new Routes(this.ground);
  readonly #settings = new RepositorySettings(this.ground, this.#routes);
  readonly #guidance = new Guidance(this.ground);
  readonly #mergeTurn = new MergeTurn(this.ground);
  readonly #builds = new BuildWatches(this.ground);

  async pushed(repo: RepoRef, branch: string, sha: string, delivery?: string): Promise<void> {
    this.#routes.hintBase(repo, branch, { urgency: "if-attended", sign: { kind: "base", sha }, delivery });
    if (!this.#settings.isDefaultBranch(branch)) return;

    this.#settings.outdate(repo);
    if (repo.name.endsWith("/.github")) await installationOf(this.env, repo).coverage.sharedPolicyChanged();
  }

  /** Deletes all that it holds. */
  forget(): Promise<void> {
    return this.ground.store.erase();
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

  get mergeTurn(): MergeTurn {
    return this.#mergeTurn;
  }

  get builds(): BuildWatches {
    return this.#builds;
  }
}
