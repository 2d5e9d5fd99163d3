import { RpcTarget } from "cloudflare:workers";
import type { RepoRef } from "../../core/reference.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Services } from "../../durable/repository/services.ts";
import { readGuidanceFiles } from "../../github/guidance.ts";
import { guidanceOf, noGuidance, type RepoGuidance } from "../rules/guidance.ts";

/** What reviewers are told from the default branch: agents' instructions and the repository's checklists. */
export class Guidance extends RpcTarget {
  readonly #services: Services;

  constructor(services: Services) {
    super();
    this.#services = services;
  }

  /** `defaultSha` is the tip of the default branch, which an empty repository lacks. */
  async at(repo: RepoRef, defaultSha: string | undefined): Promise<RepoGuidance> {
    if (!defaultSha) return noGuidance;

    return this.#services.state.guidance.get(defaultSha, async () => {
      const github = githubAsApp(this.#services.env, repo);
      const { context, skills } = await readGuidanceFiles(github, repo, defaultSha);
      return guidanceOf(context, skills);
    });
  }
}
