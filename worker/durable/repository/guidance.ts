import { RpcTarget } from "cloudflare:workers";
import { readGuidanceFiles } from "../../github/review/guidance.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { guidanceOf, noGuidance, type RepoGuidance } from "../../rules/review/guidance.ts";
import { Cache } from "../cache.ts";
import { type Env, githubAsApp } from "../env.ts";
import type { Ground } from "../shell.ts";

/** What reviewers are told from the default branch: agents' instructions and the repository's checklists. */
export class Guidance extends RpcTarget {
  readonly #env: Env;
  /** By commit, so it never goes out of date. */
  readonly #read: Cache<RepoGuidance>;

  constructor({ env, store }: Ground) {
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
