import { RpcTarget } from "cloudflare:workers";
import type { RepoRef } from "../../core/reference.ts";
import type { ObjectContext } from "../../durable/base-object.ts";
import { Cache } from "../../durable/cache.ts";
import { type Env, githubAsApp } from "../../durable/env.ts";
import { readGuidanceFiles } from "../../github/guidance.ts";
import { guidanceOf, noGuidance, type RepoGuidance } from "../rules/guidance.ts";

/** What reviewers are told from the default branch: agents' instructions and the repository's checklists. */
export class Guidance extends RpcTarget {
  readonly #env: Env;
  /** By commit, so it never goes out of date. */
  readonly #read: Cache<RepoGuidance>;

  constructor({ env, store }: ObjectContext) {
    super();
    this.#env = env;
    this.#read = new Cache(store, "guidance", { life: () => Infinity, size: 4 });
  }

  /** `defaultSha` is the tip of the default branch, which an empty repository lacks. */
  async at(repo: RepoRef, defaultSha: string | undefined): Promise<RepoGuidance> {
    if (!defaultSha) return noGuidance;

    return this.#read.get(defaultSha, async () => {
      const { context, skills } = await readGuidanceFiles(githubAsApp(this.#env, repo), repo, defaultSha);
      return guidanceOf(context, skills);
    });
  }
}
