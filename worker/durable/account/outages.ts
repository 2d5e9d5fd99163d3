import type { NewEvent } from "../../core/event.ts";
import { outageText } from "../../core/event-text.ts";
import { isSameOutage, noticeAt, type Outage } from "../../core/outage.ts";
import { isProblem } from "../../core/problem.ts";
import type { AccountContext } from "./schema.ts";

type Post = (event: NewEvent & { agent: string }) => void;

/** Tells each agent of an outage once, however many of its subscriptions run into it. */
export class Outages {
  readonly #state: AccountContext["state"];
  readonly #post: Post;

  constructor({ state }: AccountContext, post: Post) {
    this.#state = state;
    this.#post = post;
  }

  tell(agent: string, outage: Outage): void {
    const { since, retryAt } = outage;
    if (isSameOutage(outage, this.#state.outageToldAt.get(agent))) return;

    this.#state.outageToldAt.set(agent, Date.now());
    this.#post({ id: `outage-${since}`, agent, kind: "outage", facts: { type: "outage", retryAt } });
  }

  /** Waits for a check of access that the agent's events depend on. If GitHub keeps failing it, the agent is told. */
  async during<T>(agent: string, check: Promise<T>): Promise<T> {
    const { accessOutages } = this.#state;

    try {
      const answer = await check;
      accessOutages.delete(agent);
      return answer;
    } catch (error) {
      if (!isProblem(error, "outage", "rate-limited")) throw error;

      const outage = { since: accessOutages.get(agent)?.since ?? Date.now(), retryAt: error.retryAt };
      accessOutages.set(agent, outage);
      if (Date.now() >= noticeAt(outage)) this.tell(agent, outage);
      throw error;
    }
  }

  /** Once the agent gets events again, it is told of the next outage. */
  reset(agent: string): void {
    this.#state.accessOutages.delete(agent);
    this.#state.outageToldAt.delete(agent);
  }

  /** Why the agent gets no events now, if that is so. */
  delay(agent: string): string | undefined {
    const outage = this.#state.accessOutages.get(agent);

    return outage && Date.now() >= noticeAt(outage) ? outageText(outage.retryAt) : undefined;
  }
}
