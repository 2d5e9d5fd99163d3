import type { Agent } from "../../core/agent.ts";
import { monitorId } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import type { NewEvent } from "../account/events.ts";
import { accountOf } from "../env.ts";
import type { BaseServices, Pull } from "./pull.ts";

/** One agent of a user, or without `name` all of them. */
export interface Recipient {
  userId: number;
  name?: string;
}

/** What a pull request has to tell agents, on its way to their accounts. */
export class Notifier {
  readonly #pull: Pull;
  readonly #outbox: ReturnType<BaseServices["state"]["notifications"]>;

  constructor({ env, state, pull }: BaseServices) {
    this.#pull = pull;
    this.#outbox = state.notifications((message) => {
      const account = accountOf(env, message);

      return "letter" in message
        ? account.inbox.deliver(message.letter)
        : account.monitors.note(message.agent, pull.ref, message.monitoring);
    });
  }

  /** The text reaches a model as its user's words: give it facts only, and `quote` every name that others chose. */
  tell({ userId, name }: Recipient, event: Pick<NewEvent, "kind" | "text" | "ref" | "last" | "except">): void {
    const letter = { ...event, ...this.#pull.ref, id: randomId(), agent: name };

    this.#outbox.send(String(userId), { userId, letter });
  }

  /** A report carries the monitor's id, by which a client finds the conversation that it is for. */
  report(agent: Agent, text: string, last = false): void {
    this.tell(agent, { kind: "report", text, ref: monitorId(this.#pull.ref), last: last || undefined });
  }

  noteMonitor(agent: Agent, monitoring: boolean): void {
    this.#outbox.send(String(agent.userId), { userId: agent.userId, agent, monitoring });
  }

  flush(): Promise<void> {
    return this.#outbox.flush();
  }
}
