import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Pull, PullModule } from "../../durable/pull-request/pull.ts";
import { pullNews } from "../rules/attention.ts";
import type { Watch } from "../rules/watch.ts";
import { SubjectWatches } from "./subject-watches.ts";

/** The one-shot watches on this pull request. Each keeps it attended, so that webhooks and the sweep keep it fresh. */
export class PullWatches extends RpcTarget implements PullModule {
  readonly #pull: Pull;
  readonly #watches: SubjectWatches<Watch>;

  constructor(pull: Pull) {
    super();
    this.#pull = pull;
    this.#watches = new SubjectWatches(pull.objectContext);
    pull.join(this);
  }

  /** Gives the news, if the watch fired at once. */
  async add(ref: PullRef, watch: Watch): Promise<string | undefined> {
    await this.#pull.current(ref);
    const news = pullNews(this.#pull.evaluation(), watch);

    this.#watches.put(watch);
    this.#pull.reconcile();
    await this.#watches.flush();
    return news;
  }

  async remove(id: string): Promise<void> {
    this.#watches.remove(id);
    this.#pull.reconcile();
  }

  keepsWatched(): boolean {
    return this.#watches.all().length > 0;
  }

  waiting(): Agent[] {
    return this.#watches.all().map(({ agent }) => agent);
  }

  reconcile(evaluation: Evaluation): undefined {
    for (const watch of this.#watches.all()) {
      const news = pullNews(evaluation, watch);
      if (news) this.#watches.fire(watch, news);
    }
  }

  gone(): void {
    for (const watch of this.#watches.all()) this.#watches.fire(watch, "can no longer be read.");
  }
}
