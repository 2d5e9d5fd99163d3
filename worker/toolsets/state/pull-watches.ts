import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import type { View } from "../../core/evaluation.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Concern, Pull } from "../../durable/pull-request/pull.ts";
import { pullNews } from "../rules/attention.ts";
import type { Watch } from "../rules/watch.ts";
import { Lookout } from "./subject-watches.ts";

/** The one-shot watches on this pull request. Each keeps it attended, so that webhooks and the sweep keep it fresh. */
export class PullWatches extends RpcTarget implements Concern {
  readonly #pull: Pull;
  readonly #lookout: Lookout<Watch>;

  constructor(pull: Pull) {
    super();
    this.#pull = pull;
    this.#lookout = new Lookout(pull.ground);
    pull.join(this);
  }

  /** Gives the news, if the watch fired at once. */
  async add(ref: PullRef, watch: Watch): Promise<string | undefined> {
    await this.#pull.current(ref);
    const news = pullNews(this.#pull.view(), watch);

    this.#lookout.put(watch);
    this.#pull.settle();
    await this.#lookout.flush();
    return news;
  }

  async remove(id: string): Promise<void> {
    this.#lookout.remove(id);
    this.#pull.settle();
  }

  attends(): boolean {
    return this.#lookout.all().length > 0;
  }

  waiting(): Agent[] {
    return this.#lookout.all().map(({ agent }) => agent);
  }

  settle(view: View): undefined {
    for (const watch of this.#lookout.all()) {
      const news = pullNews(view, watch);
      if (news) this.#lookout.fire(watch, news);
    }
  }

  gone(): void {
    for (const watch of this.#lookout.all()) this.#lookout.fire(watch, "can no longer be read.");
  }
}
