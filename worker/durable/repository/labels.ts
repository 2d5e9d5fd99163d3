import { RpcTarget } from "cloudflare:workers";
import { createLabelIfMissing, type LabelStyle } from "../../github/labels.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { DAY } from "../../rules/time.ts";
import { Cache } from "../cache.ts";
import { type Env, githubAsApp } from "../env.ts";
import type { Ground } from "../shell.ts";

/** Makes sure, once a day at most, that a label of ours exists before a pull request gets it. */
export class Labels extends RpcTarget {
  readonly #env: Env;
  readonly #ensured: Cache<true>;

  constructor({ env, store }: Ground) {
    super();
    this.#env = env;
    this.#ensured = new Cache(store, "labels", { life: () => DAY, size: 100 });
  }

  async ensure(repo: RepoRef, style: LabelStyle): Promise<void> {
    await this.#ensured.get(style.name, async () => {
      await createLabelIfMissing(githubAsApp(this.#env, repo), repo, style);
      return true;
    });
  }
}
